import { Camera, MessageSquare } from "lucide-react";
import { useState } from "react";
import { Agent, agentColor, agentLabel } from "../../components/Agent";
import { Badge, LookBadge } from "../../components/Badge";
import { plural, sentenceCase } from "../../components/format";
import { RelativeTime } from "../../components/RelativeTime";
import { VirtualList } from "../../components/VirtualList";
import type {
  Checkpoint,
  ConversationStatus,
  HandoffSummary,
  SnapshotSummary,
} from "../../generated/outputs";
import { STATES } from "../now/looks";
import type { Aside } from "./asides";
import { layOut, type Stop } from "./graph";
import { OCCASIONS } from "./looks";
import styles from "./Timeline.module.css";

const ROW = 32;
const LANE = 16;
const MOST_LANES = 8;

interface Props {
  checkpoints: Checkpoint[];
  /** How many older checkpoints have not been loaded. */
  older: number;
  asides: Aside[];
  chosen: string | undefined;
  onChoose: (id: string) => void;
  onOlder: () => void;
}

export function Timeline({ checkpoints, older, asides, chosen, onChoose, onOlder }: Props) {
  const stops = layOut(checkpoints, asides, older > 0);
  const lanes = Math.min(MOST_LANES, 1 + Math.max(...stops.flatMap(({ lane, below }) => [lane, ...below])));
  // The index of the first checkpoint that the person last asked for. Until it has loaded, the list is scrolled to its
  // end, which loads it.
  const [wanted, setWanted] = useState<number>();
  const arrived = stops.findIndex(({ id }) => id === checkpoints[wanted ?? -1]?.checkpoint_id);
  const current = wanted !== undefined && arrived < 0 ? stops.length - 1 : arrived;
  return (
    <div>
      <VirtualList
        label="Timeline"
        className={styles.timeline}
        items={stops}
        keyOf={({ id }) => id}
        rowHeight={ROW}
        current={current}
        onEnd={onOlder}
      >
        {(stop) => {
          const line = (
            <>
              <Track stop={stop} lanes={lanes} />
              <Line event={stop.event} />
              <small>
                <RelativeTime
                  at={stop.event.kind === "checkpoint" ? stop.event.checkpoint.created_at : stop.event.at}
                />
              </small>
            </>
          );
          return stop.event.kind === "handoff" ? (
            <div className={styles.stop}>{line}</div>
          ) : (
            <button
              className={styles.stop}
              aria-pressed={stop.id === chosen}
              onClick={() => onChoose(stop.id)}
            >
              {line}
            </button>
          );
        }}
      </VirtualList>
      {older > 0 && (
        <p className={styles.count}>
          <small>{plural(checkpoints.length + older, "checkpoint")}</small>
          <button onClick={() => setWanted(checkpoints.length)}>
            Show older ({older.toLocaleString("en")} more)
          </button>
        </p>
      )}
    </div>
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
  if (checkpoint.retires) return "Retired a constraint or a decision";
  if (revised_by) return status === "done" ? "Finished the work" : `Set the next step: ${next ?? "none"}`;
  return summary ?? current_milestone ?? completed_work.at(-1)?.text ?? next ?? sentenceCase(status);
}

function Line({ event }: { event: Stop["event"] }) {
  switch (event.kind) {
    case "checkpoint":
      return <CheckpointLine checkpoint={event.checkpoint} />;
    case "handoff":
      return <HandoffLine handoff={event.handoff} />;
    case "conversation":
      return <ConversationLine conversation={event.conversation} />;
    case "snapshot":
      return <SnapshotLine snapshot={event.snapshot} />;
  }
}

function CheckpointLine({ checkpoint }: { checkpoint: Checkpoint }) {
  return (
    <>
      <strong className={styles.who}>{agentLabel(checkpoint.revised_by ?? checkpoint.agent)}</strong>
      <span className={styles.gist}>{gist(checkpoint)}</span>
      {checkpoint.supersedes.length > 1 && <Badge>Merge</Badge>}
      {checkpoint.head && <Badge tone="active">Head</Badge>}
    </>
  );
}

function HandoffLine({ handoff }: { handoff: HandoffSummary }) {
  const to = handoff.accepted_by?.[0] ?? handoff.target_agent;
  return (
    <>
      <small className={styles.aside}>
        Handoff from <Agent name={handoff.source_agent} /> to {to ? <Agent name={to} /> : "any agent"}
      </small>
      {handoff.status !== "accepted" && <Badge>{sentenceCase(handoff.status)}</Badge>}
    </>
  );
}

function ConversationLine({ conversation }: { conversation: ConversationStatus }) {
  return (
    <>
      <small className={styles.aside}>
        <MessageSquare size={13} />
        Conversation with <Agent name={conversation.agent} />
        <span className={styles.gist}>{conversation.title}</span>
      </small>
      <LookBadge look={STATES[conversation.state]} />
    </>
  );
}

function SnapshotLine({ snapshot }: { snapshot: SnapshotSummary }) {
  return (
    <>
      <small className={styles.aside}>
        <Camera size={13} />
        <span className={styles.gist}>
          Snapshot of {plural(snapshot.files, "file")} {OCCASIONS[snapshot.occasion]}
        </span>
      </small>
      {snapshot.lost_files > 0 && <Badge tone="danger">{snapshot.lost_files} lost</Badge>}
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
  const checkpoint = event.kind === "checkpoint" && event.checkpoint;
  const color = checkpoint ? agentColor(checkpoint.revised_by ?? checkpoint.agent) : undefined;
  return (
    <svg width={lanes * LANE} height={ROW} className={styles.track} aria-hidden>
      <path d={lines.join(" ")} />
      {checkpoint ? (
        <circle
          cx={x(lane)}
          cy={middle}
          r={4}
          style={{ stroke: color, fill: checkpoint.head ? color : undefined }}
        />
      ) : (
        <path d={["M", x(lane), middle - 4, "l4 4-4 4-4-4z"].join(" ")} className={styles.diamond} />
      )}
    </svg>
  );
}
