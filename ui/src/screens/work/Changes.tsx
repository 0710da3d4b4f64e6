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
import { isObject } from "../../host/json";
import { gist } from "./Timeline";
import styles from "./WorkDetail.module.css";

/** Formats an item of a checkpoint's field, such as a claim or a decision, with a named line for each of its parts. */
function inWords(item: unknown): string {
  if (!isObject(item)) return asText(item);
  const parts = Object.entries(item);
  const [[name, only] = []] = parts;
  if (parts.length === 1 && (name === "text" || name === "decision")) return asText(only);
  const inLine = (value: unknown) => (Array.isArray(value) ? value.map(asText).join(", ") : asText(value));
  return parts
    .map(([part, value]) => `${KNOWN_PARTS.includes(part) ? sentenceCase(part) : part}: ${inLine(value)}`)
    .join("\n");
}

/** The parts of claims and decisions. Any other part is the agent's own, and keeps its spelling. */
const KNOWN_PARTS = ["text", "evidence", "decision", "rationale", "decided_by", "details"];

/** `loaded` are the checkpoints whose contents are at hand. The others are offered by author and time alone. */
export function Changes({ to, loaded }: { to: Checkpoint; loaded: Checkpoint[] }) {
  const [from, setFrom] = useState("");
  const { data, error } = useCall(
    "diff_checkpoints",
    { to: to.checkpoint_id, from: from || null },
    { steady: true },
  );
  const all = useCall("work_outline", { work_id: to.work_id }).data?.checkpoints ?? [];
  const gists = new Map(loaded.map((one) => [one.checkpoint_id, gist(one).slice(0, 40)]));
  return (
    <>
      <Toolbar>
        <small>Since</small>
        <Select aria-label="Compare with" value={from} onChange={(event) => setFrom(event.target.value)}>
          <option value="">{to.supersedes.length > 0 ? "The checkpoint before it" : "The beginning"}</option>
          {all.map(
            ({ checkpoint_id, agent, created_at }, index) =>
              checkpoint_id !== to.checkpoint_id && (
                <option key={checkpoint_id} value={checkpoint_id}>
                  {[
                    `#${String(all.length - index)}`,
                    agentLabel(agent),
                    shortTime(created_at),
                    gists.get(checkpoint_id),
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </option>
              ),
          )}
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
