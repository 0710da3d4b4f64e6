import { useState } from "react";
import { Checkbox, CheckboxGroup, Field, Input } from "../../components/fields";
import { distinctName } from "../../components/WorkspaceOptions";
import type { Inputs } from "../../generated/inputs";
import type { SyncStatus, Workspace } from "../../generated/outputs";
import { host } from "../../host";
import { isShared, sharing } from "./Choices";
import { offerCodes } from "./codes";
import { tellOutcome } from "./outcome";
import { RemoteDialog } from "./Remotes";

interface Props {
  /** Whether to join other devices, or be the first. */
  isJoining: boolean;
  status: SyncStatus;
  workspaces: Workspace[];
  onClose: () => void;
}

/** Pairs this device. Pairing sends at once, so the dialog asks which projects are to stay here. */
export function PairDialog({ isJoining, status, workspaces, onClose }: Props) {
  const [chosen, setChosen] = useState(new Map<string, boolean>());

  async function pair(remote: Inputs["sync_add_remote"], field: (name: string) => string) {
    for (const [workspace, isOn] of chosen) await host.call("sync_configure", sharing(workspace, isOn));
    const input = { ...remote, name: field("name").trim() || undefined };
    const paired = await (isJoining
      ? host.call("sync_join", { ...input, invite: field("invite") })
      : host.call("sync_init", input));
    offerCodes(paired);
    tellOutcome(paired);
  }

  return (
    <RemoteDialog
      title={isJoining ? "Join your other devices" : "Start syncing"}
      verb={isJoining ? "Join" : "Start"}
      onSubmit={pair}
      onClose={onClose}
    >
      {isJoining && (
        <Field label="Invite or recovery code">
          <Input name="invite" required />
        </Field>
      )}
      <Field label="What the other devices call this one">
        <Input name="name" placeholder={status.host_name} />
      </Field>
      {workspaces.length > 0 && (
        <CheckboxGroup label="Projects to send. The others, and any inside them, stay on this device.">
          {workspaces.map((workspace) => (
            <Checkbox
              key={workspace.workspace_id}
              checked={chosen.get(workspace.workspace_id) ?? isShared(status, workspace)}
              onChange={(isOn) => setChosen(new Map(chosen).set(workspace.workspace_id, isOn))}
            >
              {distinctName(workspace, workspaces)}
            </Checkbox>
          ))}
        </CheckboxGroup>
      )}
    </RemoteDialog>
  );
}
