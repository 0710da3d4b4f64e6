import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Failure } from "../generated/outputs";
import { CallError, type Host } from "./host";

export const tauriHost: Host = {
  async call(operation, input) {
    try {
      return await invoke("call", { operation, input });
    } catch (thrown) {
      // Tauri's own refusals are strings.
      throw typeof thrown === "string" ? new Error(thrown) : new CallError(thrown as Failure);
    }
  },

  async listen(events) {
    await Promise.all([
      listen("change", events.change),
      listen<Failure | null>("outage", ({ payload }) => events.outage(payload)),
      listen<string>("navigate", ({ payload }) => events.navigate(payload)),
    ]);
    events.outage(await invoke<Failure | null>("outage"));
  },
};
