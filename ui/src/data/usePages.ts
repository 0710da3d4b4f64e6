import { useInfiniteQuery } from "@tanstack/react-query";
import type { Inputs } from "../generated/inputs";
import type { Outputs } from "../generated/outputs";
import { host } from "../host";
import type { Operation } from "../host/host";

export interface Page {
  left_out: number;
  next_cursor?: string | null;
}

type PagedOperation = {
  [O in Operation]: Outputs[O] extends Page ? ("next_cursor" extends keyof Outputs[O] ? O : never) : never;
}[Operation];

/** The live pages of an operation that takes a cursor. */
export function usePages<O extends PagedOperation>(operation: O, input: Inputs[O]) {
  return useInfiniteQuery({
    queryKey: [operation, input],
    queryFn: ({ pageParam }) => host.call(operation, { ...input, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page: Outputs[O]) => page.next_cursor,
  });
}
