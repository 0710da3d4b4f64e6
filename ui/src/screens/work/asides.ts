// What a work item's timeline shows between its checkpoints.

import { useCall } from "../../data/calls";
import type { ConversationStatus, HandoffSummary, SnapshotSummary } from "../../generated/outputs";

export type Aside = { id: string; at: string } & (
  | { kind: "handoff"; handoff: HandoffSummary }
  | { kind: "conversation"; conversation: ConversationStatus }
  | { kind: "snapshot"; snapshot: SnapshotSummary }
);

/** A work item's handoffs, conversations and snapshots, newest first. */
export function useAsides(work_id: string): Aside[] {
  const { handoffs = [] } = useCall("work_handoffs", { work_id }).data ?? {};
  const { conversation_ids = [], snapshots = [] } = useCall("work_timeline", { work_id }).data ?? {};
  const options = { enabled: conversation_ids.length > 0, steady: true };
  const statuses = useCall("conversation_statuses", { conversation_ids }, options).data?.conversations ?? [];
  // The statuses also cover conversations that only share a file with these.
  const conversations = statuses.filter(({ conversation_id }) => conversation_ids.includes(conversation_id));
  return [
    ...handoffs.map((handoff): Aside => ({
      kind: "handoff",
      id: handoff.handoff_id,
      at: handoff.created_at,
      handoff,
    })),
    ...snapshots.map((snapshot): Aside => ({
      kind: "snapshot",
      id: snapshot.snapshot_id,
      at: snapshot.taken_at,
      snapshot,
    })),
    ...conversations.map((conversation): Aside => ({
      kind: "conversation",
      id: conversation.conversation_id,
      at: conversation.active_at,
      conversation,
    })),
  ].sort((one, other) => Date.parse(other.at) - Date.parse(one.at));
}
