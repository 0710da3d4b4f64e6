import { useState } from "react";
import { agentLabel } from "../../components/Agent";
import { Change } from "../../components/Difference";
import { Select } from "../../components/fields";
import { asText, sentenceCase } from "../../components/format";
import { Toolbar } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { shortTime } from "../../components/RelativeTime";
import { useCall } from "../../data/calls";
import type { Checkpoint } from "../../generated/outputs";
import { gist } from "./Timeline";
import styles from "./WorkDetail.module.css";

/** Formats a checkpoint's list item, such as a claim or a decision, as its values joined into one line. */
function inWords(item: unknown): string {
  return typeof item === "object" && item !== null
    ? Object.values(item).flat().map(asText).join(" · ")
    : asText(item);
}

export function Changes({ to, among }: { to: Checkpoint; among: Checkpoint[] }) {
  const [from, setFrom] = useState("");
  const { data, error } = useCall(
    "diff_checkpoints",
    { to: to.checkpoint_id, from: from || null },
    { steady: true },
  );
  const others = among.filter((other) => other !== to);
  return (
    <>
      <Toolbar>
        <small>Since</small>
        <Select aria-label="Compare with" value={from} onChange={(event) => setFrom(event.target.value)}>
          <option value="">{to.supersedes.length > 0 ? "The checkpoint before it" : "The beginning"}</option>
          {others.map((other) => (
            <option key={other.checkpoint_id} value={other.checkpoint_id}>
              {agentLabel(other.revised_by ?? other.agent)} · {shortTime(other.created_at)} ·{" "}
              {gist(other).slice(0, 40)}
            </option>
          ))}
        </Select>
      </Toolbar>
      {!data && <Unread what="the changes" error={error} />}
      {data?.changes.length === 0 && <small>Both say the same.</small>}
      <dl aria-label="Changes" className={styles.fields}>
        {data?.changes.map(({ field, removed, added, reordered }) => (
          <div key={field}>
            <dt>{sentenceCase(field)}</dt>
            <dd>
              <Change removed={removed.map(inWords)} added={added.map(inWords)} />
              {reordered && <small>The rest are in another order.</small>}
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
