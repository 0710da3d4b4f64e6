import { Agent, agentColor, agentLabel } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { sentenceCase } from "../../components/format";
import { RelativeTime } from "../../components/RelativeTime";
import { VirtualList } from "../../components/VirtualList";
import type { Checkpoint, HandoffSummary } from "../../generated/outputs";
import { layOut, type Stop } from "./graph";
import styles from "./Timeline.module.css";

const ROW = 32;
const LANE = 16;
const MOST_LANES = 8;

interface Props {
  checkpoints: Checkpoint[];
  handoffs: HandoffSummary[];
  chosen: string | undefined;
  onChoose: (checkpointId: string) => void;
  onEnd: () => void;
}

export function Timeline({ checkpoints, handoffs, chosen, onChoose, onEnd }: Props) {
  const stops = layOut(checkpoints, handoffs);
  const lanes = Math.min(MOST_LANES, 1 + Math.max(...stops.flatMap(({ lane, below }) => [lane, ...below])));
  return (
    <VirtualList
      label="Timeline"
      className={styles.timeline}
      items={stops}
      keyOf={({ id }) => id}
      rowHeight={ROW}
      onEnd={onEnd}
    >
      {(stop) =>
        "checkpoint_id" in stop.event ? (
          <button className={styles.stop} aria-pressed={stop.id === chosen} onClick={() => onChoose(stop.id)}>
            <Track stop={stop} lanes={lanes} />
            <CheckpointLine checkpoint={stop.event} />
          </button>
        ) : (
          <div className={styles.stop}>
            <Track stop={stop} lanes={lanes} />
            <HandoffLine handoff={stop.event} />
          </div>
        )
      }
    </VirtualList>
  );
}

export function gist(checkpoint: Checkpoint): string {
  const { revised_by, status, summary, current_milestone, next_action, pending_work, completed_work } =
    checkpoint;
  const next = next_action ?? pending_work[0];
  if (checkpoint.restated) {
    const done = checkpoint.supersedes.length > 1 ? "Kept" : "Brought back";
    return `${done} ${checkpoint.agent}’s side`;
  }
  if (revised_by) return status === "done" ? "Finished the work" : `Set the next step: ${next ?? "none"}`;
  return summary ?? current_milestone ?? completed_work.at(-1)?.text ?? next ?? sentenceCase(status);
}

function CheckpointLine({ checkpoint }: { checkpoint: Checkpoint }) {
  return (
    <>
      <strong className={styles.who}>{agentLabel(checkpoint.revised_by ?? checkpoint.agent)}</strong>
      <span className={styles.gist}>{gist(checkpoint)}</span>
      {checkpoint.supersedes.length > 1 && <Badge>Merge</Badge>}
      {checkpoint.head && <Badge tone="active">Head</Badge>}
      <small>
        <RelativeTime at={checkpoint.created_at} />
      </small>
    </>
  );
}

function HandoffLine({ handoff }: { handoff: HandoffSummary }) {
  const to = handoff.accepted_by?.[0] ?? handoff.target_agent;
  return (
    <>
      <small className={styles.handoff}>
        Handoff from <Agent name={handoff.source_agent} /> to {to ? <Agent name={to} /> : "any agent"}
      </small>
      {handoff.status !== "accepted" && <Badge>{sentenceCase(handoff.status)}</Badge>}
      <small>
        <RelativeTime at={handoff.created_at} />
      </small>
    </>
  );
}

function Track({ stop: { event, lane, above, below, passing }, lanes }: { stop: Stop; lanes: number }) {
  const middle = ROW / 2;
  const x = (of: number) => LANE * (of + 0.5);
  const bend = (other: number, edge: number) =>
    ["M", x(other), edge, "Q", x(other), middle, x(lane), middle].join(" ");
  const lines = [
    ...passing.map((other) => ["M", x(other), 0, "V", ROW].join(" ")),
    ...above.map((other) => bend(other, 0)),
    ...below.map((other) => bend(other, ROW)),
  ];
  const color = "agent" in event ? agentColor(event.revised_by ?? event.agent) : undefined;
  return (
    <svg width={lanes * LANE} height={ROW} className={styles.track} aria-hidden>
      <path d={lines.join(" ")} />
      {"head" in event ? (
        <circle
          cx={x(lane)}
          cy={middle}
          r={4}
          style={{ stroke: color, fill: event.head ? color : undefined }}
        />
      ) : (
        <path d={["M", x(lane), middle - 4, "l4 4-4 4-4-4z"].join(" ")} className={styles.diamond} />
      )}
    </svg>
  );
}
