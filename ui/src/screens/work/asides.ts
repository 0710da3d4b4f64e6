// What a work item's timeline shows between its checkpoints.

import { useCall } from "../../data/calls";
import type { ConversationSummary, HandoffSummary, SnapshotSummary } from "../../generated/outputs";

export type Aside = { id: string; at: string } & (
  | { kind: "handoff"; handoff: HandoffSummary }
  | { kind: "conversation"; conversation: ConversationSummary }
  | { kind: "snapshot"; snapshot: SnapshotSummary }
);

/** A work item's handoffs, conversations and snapshots, newest first. */
export function useAsides(work_id: string): Aside[] {
  const { handoffs = [] } = useCall("work_handoffs", { work_id }).data ?? {};
  const { conversations = [], snapshots = [] } = useCall("work_timeline", { work_id }).data ?? {};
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
