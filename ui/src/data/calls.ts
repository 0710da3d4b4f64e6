// Operations as hooks. Whatever is read through them is read again after each change.

import { keepPreviousData, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { toast } from "../components/toast";
import type { Inputs } from "../generated/inputs";
import type { Outputs } from "../generated/outputs";
import { host } from "../host";
import { CallError, type Operation } from "../host/host";
import { refresh } from "./live";

interface Options {
  enabled?: boolean;
  /** Goes on showing the last answer while that to a new input is read. */
  steady?: boolean;
}

/** A call whose answer is to be shown. It marks the characters that would show stored text backwards. */
export async function read<O extends Operation>(operation: O, input: Inputs[O]): Promise<Outputs[O]> {
  const output = await host.call(operation, input);
  const json = JSON.stringify(output);
  const marked = json.replace(/[\u202d\u202e]/g, "\ufffd");
  return marked === json ? output : (JSON.parse(marked) as Outputs[O]);
}

export function useCall<O extends Operation>(operation: O, input: Inputs[O], options: Options = {}) {
  return useQuery<Outputs[O]>({
    queryKey: [operation, input],
    queryFn: () => read(operation, input),
    enabled: options.enabled,
    ...(options.steady && { placeholderData: keepPreviousData }),
  });
}

/** What was read before an outage stays on screen, but not what has since ceased to be. */
export const isGone = (error: Error | null) =>
  error instanceof CallError && error.failure.code === "NOT_FOUND";

type PagedOperation = { [O in Operation]: "next_cursor" extends keyof Outputs[O] ? O : never }[Operation];

export interface Pages<Item> {
  /** Undefined until the first page is read. */
  items: Item[] | undefined;
  error: Error | null;
  /** The items are still those of an earlier input. */
  isBehind: boolean;
  loadMore?: () => void;
}

/** The pages of an operation that takes a cursor. `itemsOf` must be the same function at each render. */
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

/** Runs what the person asks for, one thing at a time, and shows any refusal. */
export function useAction() {
  const { mutate, isPending } = useMutation({
    mutationFn: (action: () => Promise<unknown>) => action(),
    networkMode: "always",
    onError: (error) => toast(error.message, { failed: true }),
    onSettled: refresh,
  });
  return (action: () => Promise<unknown>) => {
    if (!isPending) mutate(action);
  };
}
