// Keeps every query up to date. The host reports when the store has changed.

import { QueryClient, skipToken, useQuery } from "@tanstack/react-query";
import { navigate } from "wouter/use-hash-location";
import type { Failure } from "../generated/outputs";
import { host } from "../host";
import { conversationRefresher } from "./conversations";

const OUTAGE = ["outage"];

export const queryClient = new QueryClient({
  // Run queries even when the browser is offline, since the daemon is local.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: false,
      staleTime: Infinity,
      // Reload on focus too, since repositories and agents' configuration files can change without any write to the
      // store.
      refetchOnWindowFocus: "always",
    },
  },
});

/** Reloads all the data that is on screen. */
export const refresh = refresher();
const refreshConversations = conversationRefresher(queryClient, refresh);

/** Starts listening for changes to the store. The promise resolves once listening has begun. */
export function goLive(): Promise<void> {
  return host.listen({
    change: (conversationIds) => (conversationIds ? refreshConversations(conversationIds) : refresh()),
    outage: (failure) => void queryClient.setQueryData(OUTAGE, failure),
    navigate,
  });
}

/**
 * Returns a function that queues a refresh behind the current one. Cancelling instead would keep a slow query from ever
 * finishing while agents write.
 */
function refresher(): () => void {
  let turn = Promise.resolve();
  let queued = false;
  const read = () => queryClient.invalidateQueries({}, { cancelRefetch: false });
  return () => {
    if (queued) return;
    queued = true;
    turn = turn.then(async () => {
      // A query already in flight may predate the change, so wait for it and then load again.
      if (queryClient.isFetching() > 0) await read();
      queued = false;
      await read();
    });
  };
}

/** The reason that the daemon cannot be reached, or null while it can. */
export function useOutage(): Failure | null {
  return useQuery<Failure | null>({ queryKey: OUTAGE, queryFn: skipToken }).data ?? null;
}
