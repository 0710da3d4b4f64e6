import { Checkbox, Field, Select } from "../../components/fields";
import { useAction, useCall } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { SyncStatus } from "../../generated/outputs";
import { host } from "../../host";

const MIB = 2 ** 20;
const CAPS = [0, 10, 100, 1024].map((mib) => mib * MIB);

export function Choices({ status }: { status: SyncStatus }) {
  const workspaces = useCall("workspace_list", {}).data?.workspaces ?? [];
  const act = useAction();
  const choose = (choice: Inputs["sync_configure"]) => act(() => host.call("sync_configure", choice));
  const kept = status.kept_local.map((project) => project.workspace_id);
  const caps = [...new Set([...CAPS, status.artefact_cap_bytes])].toSorted((a, b) => a - b);

  return (
    <>
      {workspaces.map(({ workspace_id, joined, name }) => (
        <Checkbox
          key={workspace_id}
          checked={![workspace_id, ...joined].some((id) => kept.includes(id))}
          onChange={(on) => choose(on ? { share: workspace_id } : { keep_local: workspace_id })}
        >
          {name}
        </Checkbox>
      ))}
      <Field label="Artefacts">
        <Select
          value={status.artefact_cap_bytes}
          onChange={(event) => choose({ artefact_cap_bytes: Number(event.target.value) })}
        >
          {caps.map((cap) => (
            <option key={cap} value={cap}>
              {cap === 0 ? "None" : `Up to ${String(Math.ceil(cap / MIB))} MiB`}
            </option>
          ))}
        </Select>
      </Field>
      <Checkbox checked={status.background} onChange={(background) => choose({ background })}>
        Sync in the background
      </Checkbox>
    </>
  );
}
