import { useState, type ReactNode } from "react";
import type { Checkpoint, Claim, Decision, WorkSummary } from "../../generated/outputs";
import { STATUSES } from "./marks";
import styles from "./Notes.module.css";

/** What a checkpoint says, most useful first. What the work's heading already shows is left out. */
export function Notes({ checkpoint: said, work }: { checkpoint: Checkpoint; work: WorkSummary }) {
  const [next, ...later] = new Set([said.next_action, ...said.pending_work].filter(Boolean));
  return (
    <>
      {said.summary && <p className={styles.summary}>{said.summary}</p>}
      <dl className={styles.fields}>
        <Field name="Objective" items={[said.objective !== work.objective && said.objective]} />
        <Field name="Status" items={[said.status !== work.status && STATUSES[said.status].label]} />
        <Field name="Milestone" items={[said.current_milestone]} />
        <Field name="Next" items={[next]} />
        <Field name="Then" items={later} />
        <Field name="To resume" items={[said.resume_instructions]} />
        <Field name="Questions" items={said.open_questions.map(anyJson)} />
        <Field name="Constraints" items={said.constraints} />
        <Field name="Decisions" items={said.decisions.map(decision)} />
        <Field name="Assumptions" items={said.assumptions} />
        <Field name="Done" items={said.completed_work.map(claim)} />
        <Field name="Tests" items={[anyJson(said.test_status)]} />
        <Field name="Files" items={said.files_touched.map(code)} />
        <Field name="Commands" items={said.commands_run.map(code)} />
        <Field name="References" items={said.references.map(anyJson)} />
        <Field name="Metadata" items={[anyJson(said.metadata)]} />
      </dl>
      <p className={styles.source}>
        <code>{said.checkpoint_id}</code>
        {said.commit && <code>{[said.branch, said.commit.slice(0, 7)].filter(Boolean).join(" @ ")}</code>}
      </p>
    </>
  );
}

const FIRST_ITEMS = 8;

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
  return typeof value === "string" ? value : code(JSON.stringify(value));
}

function claim({ text, evidence }: Claim): ReactNode {
  return (
    <>
      {text} {evidence && <small>{code(evidence.join(", "))}</small>}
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
