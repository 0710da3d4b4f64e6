import { agentLabel } from "../../components/Agent";
import { Badge, type Tone } from "../../components/Badge";
import { Button } from "../../components/Button";
import { sentenceCase } from "../../components/format";
import { Card, CardRow, Section } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { Said } from "../../components/Said";
import { useAction, usePages } from "../../data/calls";
import type { Constraint, ConstraintList, Severity, Workspace } from "../../generated/outputs";
import { host } from "../../host";

const SEVERITIES: Record<Severity, Tone> = {
  critical: "danger",
  high: "warning",
  medium: "plain",
  low: "plain",
};

const rulesOf = (page: ConstraintList) => page.constraints;

/** The rules of one workspace, or without `of`, the global ones. */
export function Rules({ of, status }: { of?: Workspace; status: Constraint["status"] }) {
  const input = { workspace: of?.workspace_id ?? "global", status, limit: 60 };
  const { items, error, hasMore, loadMore } = usePages("get_constraints", input, rulesOf);
  const act = useAction();
  if (!items) return error && <Unread what="the constraints" error={error} />;
  const rules = items.filter((rule) => rule.global === !of);
  if (rules.length === 0 && !hasMore) return null;

  const isActive = status === "active";
  const toggle = (constraint_id: string) => () =>
    act(() =>
      host.call("set_constraint_status", { constraint_id, status: isActive ? "suspended" : "active" }),
    );
  const title = `${isActive ? "In force" : "Suspended"} in ${of?.name ?? "every workspace"}`;
  return (
    <Section title={title}>
      <Card label={title}>
        {rules.map((rule) => (
          <CardRow
            key={rule.constraint_id}
            title={<strong>{rule.assertion}</strong>}
            note={<Said>{`${rule.reading} Set by ${agentLabel(rule.declared_by)}.`}</Said>}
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
