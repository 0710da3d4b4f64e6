import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { useCall } from "../data/calls";
import type { Inputs } from "../generated/inputs";
import { host } from "../host";
import { queryClient } from "../data/live";
import { FormDialog } from "./Dialog";
import { Checkbox, CheckboxGroup } from "./fields";
import { plural } from "./format";
import styles from "./overlays.module.css";
import { toast } from "./toast";

interface Props {
  noun: string;
  name: string;
  /** What to erase. If `all_versions` is present, whether true or false, the dialog lets the user change it. */
  target: Omit<Inputs["erase"], "dry_run">;
  /** The route to go to after erasing. */
  then: string;
  onClose: () => void;
}

/** Asks the user to confirm an erasure, after showing what it would erase and which copies it cannot reach. */
export function EraseDialog({ noun, name, target: proposed, then, onClose }: Props) {
  const [target, setTarget] = useState(proposed);
  const { data: plan, error } = useCall("erase", { ...target, dry_run: true });
  const [alsoErased, setAlsoErased] = useState<string[]>([]);
  const similar = plan?.similar_facts ?? [];
  const { devices = [], remotes = [], files = [], handoffs = [] } = plan?.not_reached ?? {};
  const beyond = [...devices.map((device) => `device ${device}`), ...remotes, ...files, ...handoffs];

  async function erase() {
    const others = similar.filter((id) => alsoErased.includes(id));
    // The record itself goes last, so that after a failure the dialog is still there to try again.
    for (const id of others) await host.call("erase", { id });
    await host.call("erase", target);
    // Clear the query cache, so that the erased text does not linger in it.
    void queryClient.resetQueries();
    navigate(then, { replace: true });
    toast(`Erased the ${noun}${others.length > 0 ? `, and ${plural(others.length, "similar fact")}` : ""}`);
  }

  return (
    <FormDialog
      title={`Erase this ${noun}?`}
      verb="Erase"
      danger
      disabled={!plan}
      onSubmit={erase}
      onClose={onClose}
    >
      <strong>{name}</strong>
      {target.all_versions !== undefined && (
        <Checkbox
          checked={target.all_versions}
          onChange={(all_versions) => setTarget({ ...target, all_versions })}
        >
          Erase every version of this {noun}
        </Checkbox>
      )}
      <p>
        {error?.message}
        {plan && `The contents of ${plural(plan.entries, "entry", "entries")} will be destroyed for good`}
        {plan && (plan.copies > 0 ? `, among them ${plural(plan.copies, "copy", "copies")}.` : ".")}
      </p>
      {beyond.length > 0 && <p>It may still be in: {beyond.join(", ")}.</p>}
      {similar.length > 0 && (
        <CheckboxGroup label="Other facts hold the same text, or nearly. Erase them too?">
          {similar.map((id) => (
            <Checkbox
              key={id}
              checked={alsoErased.includes(id)}
              onChange={(isOn) =>
                setAlsoErased(isOn ? [...alsoErased, id] : alsoErased.filter((other) => other !== id))
              }
            >
              <SimilarFact id={id} />
            </Checkbox>
          ))}
        </CheckboxGroup>
      )}
    </FormDialog>
  );
}

function SimilarFact({ id }: { id: string }) {
  const { data: fact } = useCall("memory_inspect", { id });
  if (!fact) return id;
  return (
    <span>
      <strong>{fact.title}</strong> in {fact.workspace}
      <small className={styles.excerpt}>{fact.text}</small>
    </span>
  );
}
