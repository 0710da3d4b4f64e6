import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Select, TextArea } from "../../components/fields";
import { Detail } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { toast } from "../../components/toast";
import { distinctName, WorkspaceOptions } from "../../components/WorkspaceOptions";
import { useCall } from "../../data/calls";
import type { Severity } from "../../generated/outputs";
import { host } from "../../host";
import { Offers } from "./Offers";
import { Rules } from "./Rules";
import { Trial } from "./Trial";

interface Props {
  /** The id of the workspace whose rules are shown. Empty for all workspaces. */
  workspace: string;
  onWorkspace: (id: string) => void;
}

export function Constraints({ workspace, onWorkspace }: Props) {
  const [isAdding, setAdding] = useState(false);
  const { data, error } = useCall("workspace_list", {});
  if (!data) return <Unread what="the workspaces" error={error} />;
  const shown = data.workspaces
    .filter(({ workspace_id }) => !workspace || workspace_id === workspace)
    .map((one) => ({ ...one, name: distinctName(one, data.workspaces) }));

  async function declare(field: (name: string) => string) {
    const input = {
      workspace: field("workspace"),
      assertion: field("rule"),
      severity: field("severity") as Severity,
    };
    const { reading, notices = [], global } = await host.call("declare_constraint", input);
    if (workspace && !global) onWorkspace(input.workspace);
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
      <Trial key={workspace} among={shown} />
      {(["active", "suspended"] as const).map((status) =>
        [undefined, ...shown].map((one) => (
          <Rules key={`${status} ${one?.workspace_id ?? ""}`} of={one} status={status} />
        )),
      )}
      {shown.map(
        ({ workspace_id, name, folders }) =>
          folders[0] && (
            <Offers
              key={workspace_id}
              operation="suggest_constraints"
              title={`Suggested by the instruction files of ${name}`}
              workspace={workspace_id}
            />
          ),
      )}
      <Offers
        operation="starter_constraints"
        title={`Starter rules, for ${(workspace && shown[0]?.name) || "every workspace"}`}
        workspace={workspace || "global"}
      />
      {isAdding && (
        <FormDialog title="Add a constraint" verb="Add" onSubmit={declare} onClose={() => setAdding(false)}>
          <Field label="In plain words">
            <TextArea name="rule" required rows={2} placeholder="Never force-push to main" />
          </Field>
          <Field label="Applies to">
            <Select name="workspace" required defaultValue={workspace}>
              {!workspace && <option value="">Choose…</option>}
              <option value="global">Every workspace (global)</option>
              <WorkspaceOptions />
            </Select>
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
