import { CircleCheck, CircleHelp, OctagonX, Plus, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { agentLabel } from "../../components/Agent";
import { Badge, type Look, type Tone } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Input, Select, TextArea } from "../../components/fields";
import { sentenceCase } from "../../components/format";
import { Card, CardRow, Detail, Section } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { Said } from "../../components/Said";
import { toast } from "../../components/toast";
import { useAction, useCall, usePages } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import type { Constraint, ConstraintList, Severity, Verdict } from "../../generated/outputs";
import { host } from "../../host";
import styles from "./Memory.module.css";

const VERDICTS: Record<Verdict, Look> = {
  pass: { label: "Passes", icon: CircleCheck, tone: "success" },
  warn: { label: "Warns", icon: TriangleAlert, tone: "warning" },
  block: { label: "Blocked", icon: OctagonX, tone: "danger" },
};
const UNCLEAR: Look = { label: "Passes, but was not fully understood", icon: CircleHelp, tone: "plain" };
const SEVERITIES: Record<Severity, Tone> = {
  critical: "danger",
  high: "warning",
  medium: "plain",
  low: "plain",
};

export function Constraints({ workspace }: { workspace: string }) {
  const [isAdding, setAdding] = useState(false);
  async function declare(field: (name: string) => string) {
    const input = { workspace, assertion: field("rule"), severity: field("severity") as Severity };
    const { reading, notices = [] } = await host.call("declare_constraint", input);
    toast([reading, ...notices].join(" "));
  }
  return (
    <Detail
      title="Constraints"
      meta="Rules that an agent's actions are checked against before it takes them."
      actions={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add a constraint
        </Button>
      }
    >
      <Trial workspace={workspace} />
      <Rules workspace={workspace} status="active" />
      <Rules workspace={workspace} status="suspended" />
      {isAdding && (
        <FormDialog title="Add a constraint" verb="Add" onSubmit={declare} onClose={() => setAdding(false)}>
          <Field label="In plain words">
            <TextArea name="rule" required rows={2} placeholder="Never force-push to main" />
          </Field>
          <Field label="Severity">
            <Select name="severity">
              <option value="critical">Critical: block the action</option>
              <option value="high">High: warn the agent</option>
              <option value="medium">Medium: only mention it</option>
            </Select>
          </Field>
        </FormDialog>
      )}
    </Detail>
  );
}

function Trial({ workspace }: { workspace: string }) {
  const [typed, setTyped] = useState("");
  const command = useSettled(typed.trim());
  const input = { workspace, action_description: command };
  const { data, error } = useCall("check_constraints", input, { enabled: command !== "", steady: true });
  const look = data && (data.verdict === "pass" && !data.understood ? UNCLEAR : VERDICTS[data.verdict]);
  return (
    <div className={styles.trial}>
      <Field label="Try a command. Nothing is run.">
        <Input
          placeholder="git push --force origin main"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </Field>
      <div role="status" aria-label="Verdict">
        {error?.message}
        {command && look && (
          <Callout icon={look.icon} tone={look.tone}>
            <strong>{look.label}</strong>
            {data.matches.map(({ constraint_id, assertion, because }) => (
              <p key={constraint_id}>
                {assertion} {because && <small>· {because}</small>}
              </p>
            ))}
          </Callout>
        )}
      </div>
    </div>
  );
}

const rulesOf = (page: ConstraintList) => page.constraints;

function Rules({ workspace, status }: { workspace: string; status: Constraint["status"] }) {
  const { items, error, hasMore, loadMore } = usePages(
    "get_constraints",
    { workspace, status, limit: 60 },
    rulesOf,
  );
  const act = useAction();
  const isActive = status === "active";
  if (!items) return <Unread what="the constraints" error={error} />;
  if (items.length === 0)
    return isActive && <small>No constraints yet. Add one, or tell an agent what it must never do.</small>;

  const toggle = (constraint_id: string) => () =>
    act(() =>
      host.call("set_constraint_status", { constraint_id, status: isActive ? "suspended" : "active" }),
    );
  const title = isActive ? "In force" : "Suspended";
  return (
    <Section title={title}>
      <Card label={title}>
        {items.map((rule) => (
          <CardRow
            key={rule.constraint_id}
            title={<strong>{rule.assertion}</strong>}
            note={
              <Said>{`${rule.reading} Set by ${agentLabel(rule.declared_by)}${rule.global ? ", for all workspaces" : ""}.`}</Said>
            }
          >
            {!rule.understood && <Badge tone="warning">Not understood</Badge>}
            <Badge tone={SEVERITIES[rule.severity]}>{sentenceCase(rule.severity)}</Badge>
            <Button variant="quiet" onClick={toggle(rule.constraint_id)}>
              {isActive ? "Suspend" : "Resume"}
            </Button>
          </CardRow>
        ))}
      </Card>
      {hasMore && <Button onClick={loadMore}>Show more</Button>}
    </Section>
  );
}
