import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { Badge } from "../../components/Badge";
import { RelativeTime } from "../../components/RelativeTime";
import type { Checkpoint, WorkSummary } from "../../generated/outputs";
import styles from "./CheckpointEntry.module.css";
import { Notes } from "./Notes";

/** One stop on the timeline. A head is shown in full, and a superseded checkpoint in a line, until toggled. */
export function CheckpointEntry({ checkpoint, work }: { checkpoint: Checkpoint; work: WorkSummary }) {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? checkpoint.head;
  const gist = checkpoint.summary ?? checkpoint.next_action ?? checkpoint.pending_work[0];

  return (
    <li className={styles.entry} data-head={checkpoint.head}>
      <button className={styles.heading} aria-expanded={open} onClick={() => setToggled(!open)}>
        <strong>{checkpoint.agent}</strong>
        <RelativeTime at={checkpoint.created_at} />
        {checkpoint.head && <Badge tone={work.forked ? "warning" : "plain"}>Head</Badge>}
        <ChevronRight size={14} />
      </button>
      {open ? <Notes checkpoint={checkpoint} work={work} /> : <p className={styles.gist}>{gist}</p>}
    </li>
  );
}
