import { Plus } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Input, Select } from "../../components/fields";
import { Detail } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { WorkspaceOptions } from "../../components/WorkspaceOptions";
import { useCall } from "../../data/calls";
import { host } from "../../host";
import { AgentCard, offerKey } from "./AgentCard";
import styles from "./Settings.module.css";

export function Agents() {
  const { data, error } = useCall("agent_list", {});
  const workspaces = useCall("workspace_list", {}).data?.workspaces ?? [];
  const [isAdding, setAdding] = useState(false);
  if (!data) return <Unread what="the agents" error={error} />;

  const add = async (field: (name: string) => string) =>
    offerKey(await host.call("agent_add", { name: field("name"), workspace: field("workspace") }));
  return (
    <Detail
      title="Agents and keys"
      meta="What each agent may do, and where. A change holds from its next call."
      actions={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          Add an agent
        </Button>
      }
    >
      {data.agents.length === 0 ? (
        <small>
          No agents yet. A connected client appears at its first call. Add an agent to give a script a key.
        </small>
      ) : (
        <ul aria-label="Agents" className={styles.agents}>
          {data.agents.map((agent) => (
            <AgentCard key={agent.name} agent={agent} workspaces={workspaces} />
          ))}
        </ul>
      )}
      {isAdding && (
        <FormDialog title="Add an agent" verb="Make its key" onSubmit={add} onClose={() => setAdding(false)}>
          <Field label="Name">
            <Input name="name" required placeholder="nightly-ci" />
          </Field>
          <Field label="Workspace">
            <Select name="workspace" required>
              {workspaces.length > 1 && <option value="">Choose…</option>}
              <WorkspaceOptions />
              <option value="global">Global memory and rules</option>
            </Select>
          </Field>
        </FormDialog>
      )}
    </Detail>
  );
}
