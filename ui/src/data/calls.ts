// React hooks for calling operations. Data loaded through them is reloaded whenever the store changes.

import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { toast } from "../components/toast";
import type { Inputs } from "../generated/inputs";
import type { Outputs } from "../generated/outputs";
import { CallError, type Operation } from "../host/host";
import { useExclusive } from "./action";
import { read } from "./read";

interface Options {
  enabled?: boolean;
  /** Whether to keep showing the previous result while the result for a new input loads. */
  steady?: boolean;
}

/**
 * The operations whose results depend on files outside the store. Nothing signals a change to those, so a result that
 * is on screen is read again at intervals.
 */
const READS_FILES: Operation[] = [
  "checkpoint_check",
  "work_brief",
  "conversation_brief",
  "suggest_constraints",
  "clients_list",
];
const REREADING = { staleTime: 0, refetchInterval: 3000 };

export function useCall<O extends Operation>(operation: O, input: Inputs[O], options: Options = {}) {
  return useQuery<Outputs[O]>({
    queryKey: [operation, input],
    queryFn: () => read(operation, input),
    enabled: options.enabled,
    ...(READS_FILES.includes(operation) && REREADING),
    ...(options.steady && { placeholderData: keepPreviousData }),
  });
}

/**
 * Whether the error means that a record no longer exists. Such a record is removed from the screen, whereas after other
 * errors the old data stays.
 */
export const isGone = (error: Error | null) =>
  error instanceof CallError && error.failure.code === "NOT_FOUND";

type PagedOperation = { [O in Operation]: "next_cursor" extends keyof Outputs[O] ? O : never }[Operation];

export interface Pages<Item> {
  /** The items loaded so far. Undefined until the first page has loaded. */
  items: Item[] | undefined;
  error: Error | null;
  /** True while `items` are still the results for the previous input. */
  isBehind: boolean;
  loadMore?: () => void;
}

/** Loads a paginated operation page by page. `itemsOf` must be the same function at each render. */
export function usePages<O extends PagedOperation, Item>(
  operation: O,
  input: Inputs[O],
  itemsOf: (page: Outputs[O]) => Item[],
) {
  const query = useInfiniteQuery({
    queryKey: [operation, "pages", input],
    queryFn: ({ pageParam }) => read(operation, { ...input, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page: Outputs[O]) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const pages = query.data?.pages;
  return {
    items: useMemo(() => pages?.flatMap(itemsOf), [pages, itemsOf]),
    first: pages?.[0],
    error: query.error,
    hasMore: query.hasNextPage,
    isBehind: query.isPlaceholderData,
    loadMore: () => {
      if (query.hasNextPage && !query.isFetching && !query.isError) void query.fetchNextPage();
    },
  };
}

/** Runs the user's actions one at a time, and shows any error as a toast. */
export function useAction() {
  return useExclusive((error) => toast(error.message, { failed: true })).run;
}
