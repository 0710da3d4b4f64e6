import { TriangleAlert } from "lucide-react";
import { navigate } from "wouter/use-hash-location";
import { agentLabel } from "../../components/Agent";
import { FormDialog } from "../../components/Dialog";
import { Field, Input, TextArea } from "../../components/fields";
import { Prose } from "../../components/layout";
import { Callout } from "../../components/Notice";
import { toast } from "../../components/toast";
import type { Fact } from "../../generated/outputs";
import { host } from "../../host";
import { useHistory } from "./History";

/** Edits a fact. If someone replaces it meanwhile, the dialog shows the new value, and saving replaces that one. */
export function EditDialog({ fact, onClose }: { fact: Fact; onClose: () => void }) {
  const latest = successorOf(fact, useHistory(fact.fact_id).data?.facts ?? []);

  async function save(field: (name: string) => string) {
    const input = { fact_id: latest.fact_id, new_value: field("value"), reason: field("reason") || null };
    const { new_fact, notice } = await host.call("memory_edit", input);
    navigate(`/memory/${new_fact.fact_id}`, { replace: true });
    if (notice) toast(notice);
  }

  return (
    <FormDialog title="Edit this fact" verb="Save" onSubmit={save} onClose={onClose}>
      <Field label="Value">
        <TextArea name="value" required defaultValue={fact.value} />
      </Field>
      <Field label="Reason (optional)">
        <Input name="reason" />
      </Field>
      {latest !== fact && (
        <div role="alert">
          <Callout icon={TriangleAlert} tone="warning">
            <strong>Meanwhile {agentLabel(latest.actor)} changed it. Saving replaces this value:</strong>
            <Prose>{latest.value}</Prose>
          </Callout>
        </div>
      )}
    </FormDialog>
  );
}

/** The last of the versions that have replaced `fact` in turn, or `fact` itself. */
function successorOf(fact: Fact, history: Fact[]): Fact {
  const unvisited = new Map(history.map((version) => [version.fact_id, version]));
  for (let latest = fact; ;) {
    const next = unvisited.get(latest.superseded_by ?? "");
    if (!next) return latest;
    unvisited.delete(next.fact_id);
    latest = next;
  }
}
