import { Checkbox, Field, Select } from "../../components/fields";
import { distinctName } from "../../components/WorkspaceOptions";
import { useAction, useCall } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { SyncStatus, Workspace } from "../../generated/outputs";
import { host } from "../../host";

const MIB = 2 ** 20;
const CAPS = [0, 10, 100, 1024].map((mib) => mib * MIB);

export const isShared = (status: SyncStatus, { workspace_id, joined }: Workspace) =>
  !status.kept_local.some((kept) => [workspace_id, ...joined].includes(kept.workspace_id));

/** The input of `sync_configure` that lets a project sync, or keeps it local. */
export const sharing = (workspace: string, isOn: boolean) =>
  isOn ? { share: workspace } : { keep_local: workspace };

export function Choices({ status }: { status: SyncStatus }) {
  const workspaces = useCall("workspace_list", {}).data?.workspaces ?? [];
  const act = useAction();
  const choose = (choice: Inputs["sync_configure"]) => act(() => host.call("sync_configure", choice));
  const caps = [...new Set([...CAPS, status.artefact_cap_bytes])].toSorted((a, b) => a - b);

  return (
    <>
      {workspaces.map((workspace) => (
        <Checkbox
          key={workspace.workspace_id}
          checked={isShared(status, workspace)}
          onChange={(isOn) => choose(sharing(workspace.workspace_id, isOn))}
        >
          {distinctName(workspace, workspaces)}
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
