// Keeps every query current. Nothing polls: the host says when to read again.

import { QueryClient, skipToken, useQuery } from "@tanstack/react-query";
import { navigate } from "wouter/use-hash-location";
import type { Failure } from "../generated/outputs";
import { host } from "../host";

const OUTAGE = ["outage"];

export const queryClient = new QueryClient({
  // The daemon is local, so being offline is no reason to wait.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: false,
      staleTime: Infinity,
      // Repositories and agents' configuration change without the store knowing.
      refetchOnWindowFocus: "always",
    },
  },
});

/** Reads again whatever is on screen. */
export const refresh = refresher();

/** Resolves once no change can be missed. */
export function goLive(): Promise<void> {
  return host.listen({
    change: refresh,
    outage: (failure) => void queryClient.setQueryData(OUTAGE, failure),
    navigate,
  });
}

/** Refreshes in turn, since cancelling a slow read at each change would starve it while agents keep writing. */
function refresher(): () => void {
  let turn = Promise.resolve();
  let queued = false;
  const read = () => queryClient.invalidateQueries({}, { cancelRefetch: false });
  return () => {
    if (queued) return;
    queued = true;
    turn = turn.then(async () => {
      // A read that is already on its way may predate the change, so it is seen out first.
      if (queryClient.isFetching() > 0) await read();
      queued = false;
      await read();
    });
  };
}

/** Why the daemon cannot be reached, while it cannot. */
export function useOutage(): Failure | null {
  return useQuery<Failure | null>({ queryKey: OUTAGE, queryFn: skipToken }).data ?? null;
}
