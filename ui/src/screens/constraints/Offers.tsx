import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { plural } from "../../components/format";
import { Card, CardRow, Section } from "../../components/layout";
import { Said } from "../../components/Said";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import type { Suggestion } from "../../generated/outputs";
import { host } from "../../host";

interface Props {
  operation: "suggest_constraints" | "starter_constraints";
  title: string;
  /** The workspace that the rules would be added to, or `global`. */
  workspace: string;
}

/** Rules that the person can add with a click. They block, as they do when added from the command line. */
export function Offers({ operation, title, workspace }: Props) {
  const { suggestions = [], notices = [] } = useCall(operation, { workspace }).data ?? {};
  const act = useAction();
  if (suggestions.length + notices.length === 0) return null;

  const add = (chosen: Suggestion[]) => () =>
    act(async () => {
      for (const { rule, folder } of chosen)
        await host.call("declare_constraint", { workspace, assertion: rule, folder, severity: "critical" });
      toast(`Added ${plural(chosen.length, "critical rule")}`);
    });
  return (
    <Section
      title={title}
      aside={suggestions.length > 1 && <Button onClick={add(suggestions)}>Add all</Button>}
    >
      {notices.map((notice) => (
        <small key={notice}>
          <Said>{notice}</Said>
        </small>
      ))}
      {suggestions.length > 0 && (
        <Card label={title}>
          {suggestions.map((one) => (
            <CardRow
              key={`${one.source} ${one.rule}`}
              title={one.rule}
              note={
                <>
                  <Said>{one.reading}</Said> {operation === "suggest_constraints" && `From ${one.source}.`}
                </>
              }
            >
              {!one.understood && <Badge tone="warning">Not understood</Badge>}
              <Button variant="quiet" onClick={add([one])}>
                Add
              </Button>
            </CardRow>
          ))}
        </Card>
      )}
    </Section>
  );
}
