import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { useCall } from "../data/calls";
import type { Inputs } from "../generated/inputs";
import { host } from "../host";
import { queryClient } from "../data/live";
import { FormDialog } from "./Dialog";
import { Checkbox } from "./fields";
import { plural } from "./format";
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
  const { devices = [], remotes = [], files = [], handoffs = [] } = plan?.not_reached ?? {};
  const beyond = [...devices.map((device) => `device ${device}`), ...remotes, ...files, ...handoffs];

  async function erase() {
    await host.call("erase", target);
    // Clear the query cache, so that the erased text does not linger in it.
    void queryClient.resetQueries();
    navigate(then, { replace: true });
    toast(`Erased the ${noun}`);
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
    </FormDialog>
  );
}
