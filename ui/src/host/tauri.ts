import { invoke, isTauri, type InvokeArgs } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Failure } from "../generated/outputs";
import { CallError, type Host } from "./host";
import { artefactImage } from "./image";
import { parseJson } from "./json";

export const inTauri = isTauri();

export const tauriHost: Host = {
  call: async (operation, input) => parseJson(await command("call", { operation, input })) as never,

  async listen(events) {
    await Promise.all([
      listen<string[] | null>("change", ({ payload }) => events.change(payload ?? undefined)),
      listen<Failure | null>("outage", ({ payload }) => events.outage(payload)),
      listen<string>("navigate", ({ payload }) => events.navigate(payload)),
    ]);
    events.outage(await command<Failure | null>("outage"));
  },

  pickFolder: () => command("pick_folder"),
  continueIn: (conversationId, client) => command("continue_in", { conversationId, client }),
  restoreSnapshot: (snapshotId) => command("restore_snapshot", { snapshotId }),
  saveArtefact: (id, suggestedName) => command("save_artefact", { id, suggestedName }),
  artefactImage: (id) => artefactImage(tauriHost, id),
  copy: (text) => navigator.clipboard.writeText(text),
};

async function command<T>(name: string, input?: InvokeArgs): Promise<T> {
  try {
    return await invoke(name, input);
  } catch (thrown) {
    // Tauri rejects with a string for its own errors, and with an object for the daemon's.
    throw typeof thrown === "string" ? new Error(thrown) : new CallError(thrown as Failure);
  }
}
