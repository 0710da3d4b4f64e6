import { useState } from "react";
import { agentLabel } from "../../components/Agent";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { sentenceCase } from "../../components/format";
import { Card, CardRow, Prose } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { useCall } from "../../data/calls";
import type { CarriedStatement } from "../../generated/outputs";
import { host } from "../../host";

/** The constraints and decisions that every brief of a work item repeats, until they are retired. */
export function Standing({ workId }: { workId: string }) {
  const { data, error } = useCall("work_standing", { work_id: workId });
  const [retiring, setRetiring] = useState<CarriedStatement>();
  if (!data) return <Unread what="the constraints and decisions" error={error} />;
  return (
    <>
      {data.statements.length === 0 ? (
        <small>No constraint or decision stands for this work.</small>
      ) : (
        <Card label="Standing">
          {data.statements.map((statement) => (
            <CardRow
              key={`${statement.kind} ${statement.text}`}
              title={<Prose>{statement.text}</Prose>}
              note={`${sentenceCase(statement.kind)} by ${agentLabel(statement.agent)}`}
            >
              <Button variant="quiet" onClick={() => setRetiring(statement)}>
                Retire…
              </Button>
            </CardRow>
          ))}
        </Card>
      )}
      {retiring && (
        <FormDialog
          title={`Retire this ${retiring.kind}?`}
          verb="Retire"
          onSubmit={() => host.call("work_retire", { work_id: workId, quotations: [retiring.text] })}
          onClose={() => setRetiring(undefined)}
        >
          <Prose>
            <strong>{retiring.text}</strong>
          </Prose>
          <p>Briefs will no longer give it. It stays in the work’s history.</p>
        </FormDialog>
      )}
    </>
  );
}
