import type { Failure, Outputs } from "../generated/outputs";
import { CallError, type Host, type HostEvents } from "./host";
import { artefactImage } from "./image";
import { beginSession, type Post } from "./session";

/** Writes that come closer together than this cause one refresh. */
const BATCH_MS = 150;
const RETRY_MS = 1000;

export function browserHost(): Host {
  const post = beginSession();
  const host: Host = {
    call: (operation, input) => post(`/ui/call/${operation}`, input),
    listen: (events) => new Promise((listening) => void follow(post, events, listening)),

    async saveArtefact(id, suggestedName) {
      const { url } = await post<{ url: string }>(`/ui/artefacts/${encodeURIComponent(id)}/download`);
      Object.assign(document.createElement("a"), { href: url, download: suggestedName }).click();
    },

    artefactImage: (id) => artefactImage(host, id),
    copy: (text) => navigator.clipboard.writeText(text),
  };
  return host;
}

/** Long-polls the daemon for changes for as long as the page is open. `listening` is called once polling has begun. */
async function follow(post: Post, events: HostEvents, listening: () => void): Promise<never> {
  let seen: Outputs["wait_for_change"] | undefined;
  let outage: Failure | null = null;
  const report = (failure: Failure | null) => {
    if (failure?.cause !== outage?.cause) events.outage((outage = failure));
    listening();
  };

  // A browser allows six connections per host across all tabs, so a hidden tab stops polling to free one.
  let poll: AbortController | undefined;
  document.addEventListener("visibilitychange", () => poll?.abort());

  for (;;) {
    poll = new AbortController();
    try {
      const now = await post<Outputs["wait_for_change"]>(
        "/ui/call/wait_for_change",
        { revision: seen?.revision, conversation_revision: seen?.conversation_revision ?? 0 },
        poll.signal,
      );
      if (now.revision !== seen?.revision || !now.conversation_ids) events.change();
      else if (now.conversation_ids.length > 0) events.change(now.conversation_ids);
      seen = now;
      report(null);
    } catch (error) {
      // Forget the revision numbers, since a restarted daemon counts from the start again.
      seen = undefined;
      const failure: Failure =
        error instanceof CallError
          ? error.failure
          : { code: "INTERNAL", cause: `${String(error)}.`, next_step: "Allow this page to store data." };
      if (!poll.signal.aborted) report(failure);
    }
    await new Promise((resume) => setTimeout(resume, outage ? RETRY_MS : BATCH_MS));
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
  }
}
