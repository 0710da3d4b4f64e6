// Keeps conversations up to date one by one, so that a busy one reloads only what is shown of it.

import type { Query, QueryClient } from "@tanstack/react-query";
import type { ConversationStatus, Statuses } from "../generated/outputs";
import { read } from "./read";

/** The input with which the list of current conversations is loaded. */
export const ALL_CURRENT = { discover: true };
const LIST = { queryKey: ["conversation_statuses", ALL_CURRENT], exact: true };

/** Returns a function that queues a reload of some conversations. If that fails, `refreshAll` shows the error. */
export function conversationRefresher(queries: QueryClient, refreshAll: () => void) {
  let turn = Promise.resolve();
  const queued = new Set<string>();
  return (ids: string[]) => {
    ids.forEach((id) => queued.add(id));
    turn = turn.then(async () => {
      const due = [...queued];
      queued.clear();
      if (due.length > 0) await reload(queries, due).catch(refreshAll);
    });
  };
}

/** Reloads these conversations' rows in the list, and the queries about them or about their work items. */
async function reload(queries: QueryClient, ids: string[]): Promise<void> {
  // A list that is already on its way may predate the change, so it must not arrive after the new rows.
  await settle(queries, LIST);
  const { conversations } = await read("conversation_statuses", { conversation_ids: ids });
  const replaced = new Set([...ids, ...conversations.map(idOf)]);
  const listed = queries.getQueryData<Statuses>(LIST.queryKey)?.conversations ?? [];
  const limitedAmong = (all: ConversationStatus[]) =>
    ids.filter((id) => all.some((one) => idOf(one) === id && one.state === "rate_limited")).join();
  // A client's rate limit decides whether it is offered to continue any other conversation.
  if (limitedAmong(listed) !== limitedAmong(conversations)) {
    void queries.invalidateQueries({ queryKey: ["conversation_commands"] });
  }
  const wasStale = queries.getQueryState(LIST.queryKey)?.isInvalidated;
  queries.setQueryData<Statuses>(
    LIST.queryKey,
    (list) =>
      list && {
        conversations: [
          ...list.conversations.filter((one) => !replaced.has(idOf(one))),
          ...conversations.filter((one) => one.is_current),
        ],
      },
  );
  // Storing rows marks the whole list as fresh, which it is not if it missed a change while it was off screen.
  if (wasStale) void queries.invalidateQueries(LIST, { cancelRefetch: false });

  const work = conversations.flatMap((one) => (ids.includes(idOf(one)) && one.work_id ? [one.work_id] : []));
  const subjects = new Set([...ids, ...work]);
  const own = { predicate: (query: Query) => idsIn(query).some((id) => subjects.has(id)) };
  // These span conversations, and are slow. They are read again when they are next shown.
  for (const operation of ["list_activity", "search"]) {
    void queries.invalidateQueries({ queryKey: [operation], refetchType: "none" });
  }
  // Nothing waits for the rest, so that a slow brief does not hold up the states.
  void settle(queries, own).then(() => queries.invalidateQueries(own, { cancelRefetch: false }));
}

const idOf = (status: ConversationStatus) => status.conversation_id;

/** Waits for those of the matching queries that are being loaded. */
async function settle(queries: QueryClient, filters: Parameters<QueryClient["isFetching"]>[0]) {
  await queries.refetchQueries({ ...filters, fetchStatus: "fetching" }, { cancelRefetch: false });
}

/** The conversations and work items that a query's input names. */
function idsIn({ queryKey }: Query): string[] {
  const input = queryKey.at(-1) as {
    conversation_id?: string;
    conversation_ids?: string[];
    work_id?: string;
  };
  return [input.conversation_id ?? [], input.conversation_ids ?? [], input.work_id ?? []].flat();
}
