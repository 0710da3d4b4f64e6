// A browser's session with the daemon that served it.

import type { Failure } from "../generated/outputs";
import { CallError } from "./host";

/** Local storage is one origin's alone, where a cookie would go to every port of the host. */
const SESSION = "baton.session";

const UNREACHABLE: Failure = {
  code: "DAEMON_UNAVAILABLE",
  cause: "The daemon is not answering.",
  next_step: "If it does not come back, run `baton ui` again.",
};

type Problem = Pick<Failure, "code" | "next_step"> & { detail: string };

export type Post = <T>(path: string, body?: unknown, signal?: AbortSignal) => Promise<T>;

/** Exchanges the link in the address, if there is one, and gives the way to post as the person. */
export function beginSession(): Post {
  const link = new URLSearchParams(location.search).get("link");
  let refusal: unknown;
  let begun = Promise.resolve();
  if (link) {
    history.replaceState(null, "", location.pathname + location.hash);
    begun = post<{ session: string }>("/ui/session", link)
      .then(({ session }) => localStorage.setItem(SESSION, session))
      .catch((error: unknown) => void (refusal = error));
  }
  return async (path, body, signal) => {
    await begun;
    // Read each time, so that a link opened in another tab revives this one too.
    const session = localStorage.getItem(SESSION);
    if (!session && refusal instanceof CallError) throw refusal;
    return post(path, session ?? "", body, signal);
  };
}

async function post<T>(path: string, token: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  let response: Response, reply: unknown;
  try {
    response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
    reply = await response.json();
  } catch {
    throw new CallError(UNREACHABLE);
  }
  if (response.ok) return reply as T;
  const { code, detail, next_step } = reply as Problem;
  throw new CallError({ code, cause: detail, next_step });
}
