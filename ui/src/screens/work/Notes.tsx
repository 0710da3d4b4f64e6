import { GitCommitHorizontal } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Tone } from "../../components/Badge";
import { asText } from "../../components/format";
import { Callout } from "../../components/Notice";
import { useCall } from "../../data/calls";
import type {
  CheckedEvidence,
  Checkpoint,
  Claim,
  Decision,
  Mark,
  WorkSummary,
} from "../../generated/outputs";
import { STATUSES } from "./looks";
import styles from "./WorkDetail.module.css";

const FIRST_ITEMS = 6;
const MARKS: Record<Mark, Tone> = {
  found: "success",
  "changed since": "warning",
  "not found": "danger",
  "not checked": "warning",
};

/** What a checkpoint says, most useful first. What the work's heading already shows is left out. */
export function Notes({ checkpoint: said, work }: { checkpoint: Checkpoint; work: WorkSummary }) {
  const { drift, evidence = [] } =
    useCall("checkpoint_check", { checkpoint_id: said.checkpoint_id }).data ?? {};
  const [next, ...later] = new Set([said.next_action, ...said.pending_work].filter(Boolean));
  const commit = said.commit && [said.branch, said.commit.slice(0, 7)].filter(Boolean).join(" @ ");
  return (
    <>
      {drift?.[0] && (
        <Callout icon={GitCommitHorizontal} tone="active">
          <strong>The repository has moved on.</strong>
          <p className={styles.drift}>{drift.join(" ")}</p>
        </Callout>
      )}
      <dl aria-label="Checkpoint" className={styles.fields}>
        <Field name="Objective" items={[said.objective !== work.objective && said.objective]} />
        <Field name="Status" items={[said.status !== work.status && STATUSES[said.status].label]} />
        <Field name="Summary" items={[said.summary]} />
        <Field name="Milestone" items={[said.current_milestone]} />
        <Field name="Next" items={[next !== work.next_step && next]} />
        <Field name="Pending" items={later} />
        <Field name="To resume" items={[said.resume_instructions]} />
        <Field name="Done" items={said.completed_work.map((one) => claim(one, evidence))} />
        <Field name="Decisions" items={said.decisions.map(decision)} />
        <Field name="Questions" items={said.open_questions.map(anyJson)} />
        <Field name="Constraints" items={said.constraints} />
        <Field
          name="Still standing"
          items={(said.carried ?? []).map(({ kind, agent, text }) => `${text} (${kind} by ${agent})`)}
        />
        <Field name="Set aside" items={said.head ? (work.set_aside ?? []) : []} />
        <Field name="Assumptions" items={said.assumptions} />
        <Field name="Tests" items={[anyJson(said.test_status)]} />
        <Field name="Files" items={said.files_touched.map(code)} />
        <Field name="Commands" items={said.commands_run.map(code)} />
        <Field name="References" items={said.references.map(anyJson)} />
        <Field name="Metadata" items={[anyJson(said.metadata)]} />
        <Field name="Commit" items={[commit && code(commit)]} />
        <Field name="Id" items={[code(said.checkpoint_id)]} />
      </dl>
    </>
  );
}

function Field({ name, items }: { name: string; items: ReactNode[] }) {
  const [whole, setWhole] = useState(false);
  const given = items.filter(Boolean);
  if (given.length === 0) return null;
  const shown = whole ? given : given.slice(0, FIRST_ITEMS);
  return (
    <div>
      <dt>{name}</dt>
      {shown.map((item, index) => (
        <dd key={index}>{item}</dd>
      ))}
      {shown.length < given.length && (
        <dd>
          <button onClick={() => setWhole(true)}>Show all {given.length}</button>
        </dd>
      )}
    </div>
  );
}

function code(text: string): ReactNode {
  return <code>{text}</code>;
}

function anyJson(value: unknown): ReactNode {
  if (value === undefined || value === null) return null;
  return typeof value === "string" ? value : code(asText(value));
}

function claim({ text, evidence = [] }: Claim, checked: CheckedEvidence[]): ReactNode {
  return (
    <>
      {text}
      <span className={styles.evidence}>
        {evidence.map((cited, index) => {
          const mark = checked.find((one) => one.evidence === cited)?.mark;
          return (
            <span key={index}>
              {code(cited.replace(/^(commit:\w{7}|art_\w{12})\w+$/, "$1"))}
              {mark && <small data-tone={MARKS[mark]}>{mark}</small>}
            </span>
          );
        })}
      </span>
    </>
  );
}

function decision({ decision, rationale, decided_by, details }: Decision): ReactNode {
  return (
    <>
      {decision} {decided_by && `(${decided_by})`}
      <small>{rationale}</small>
      <small>{anyJson(details)}</small>
    </>
  );
}
