import { ChevronRight, KeyRound } from "lucide-react";
import { useState } from "react";
import { Agent as AgentName } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { offerToCopy } from "../../components/copyOffers";
import { FormDialog } from "../../components/Dialog";
import { Checkbox } from "../../components/fields";
import { plural } from "../../components/format";
import { Card, CardRow, Section, Toolbar } from "../../components/layout";
import { RelativeTime } from "../../components/RelativeTime";
import { distinctName } from "../../components/WorkspaceOptions";
import { useAction, useCall } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { Agent, Capability, NewKey, Workspace } from "../../generated/outputs";
import { host } from "../../host";
import styles from "./Settings.module.css";

const CAPABILITIES: Record<Capability, string> = {
  work: "Work",
  sessions: "Sessions",
  handoffs: "Handoffs",
  memory: "Memory",
  artefacts: "Artefacts",
  constraints: "Constraints",
  sharing: "Sharing",
  approvals: "Approvals",
  leases: "Leases",
  workspaces: "Workspaces",
};
const ALL = Object.keys(CAPABILITIES) as Capability[];

interface Props {
  agent: Agent;
  workspaces: Workspace[];
}

export function offerKey({ name, key }: NewKey) {
  const about = "Copy it now. Baton keeps only its hash, and cannot show it again.";
  offerToCopy({ title: `A key for ${name}`, texts: [{ about, text: key }] });
}

/** Where an agent may work. A key reaches only the workspaces that are named in the grant, even if the agent roams. */
function reachOf({ agent, workspaces }: Props): string[] {
  const named = [...workspaces, GLOBAL].filter((workspace) => isGranted(agent, workspace));
  const places = named.length === 1 ? named[0]?.name : plural(named.length, "workspace");
  const where = named.length === 0 ? "no workspace" : String(places);
  const keys = agent.keys.filter((key) => !key.revoked_at).length;
  if (agent.roams)
    return ["any workspace it starts in", ...(keys > 0 ? [`${plural(keys, "key")}, for ${where}`] : [])];
  return [where, ...(keys > 0 ? [plural(keys, "key")] : [])];
}

const isGranted = (agent: Agent, { workspace_id, joined }: Pick<Workspace, "workspace_id" | "joined">) =>
  [workspace_id, ...joined].some((id) => agent.workspaces.includes(id));

export function AgentCard(props: Props) {
  const { name, revoked, capabilities } = props.agent;
  const [isOpen, setOpen] = useState(false);
  const summary = [
    capabilities.length === ALL.length
      ? "All capabilities"
      : plural(capabilities.length, "capability", "capabilities"),
    ...reachOf(props),
  ];
  return (
    <li>
      <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <strong>
          <AgentName name={name} />
        </strong>
        {revoked ? <Badge tone="danger">Revoked</Badge> : <small>{summary.join(" · ")}</small>}
        <ChevronRight size={14} />
      </button>
      {isOpen && (
        <div>
          {revoked ? <small>To admit it again, add an agent of the same name.</small> : <Grant {...props} />}
        </div>
      )}
    </li>
  );
}

/** A pseudo-workspace. Granting it lets an agent change the records that all projects share. */
const GLOBAL = { workspace_id: "global", joined: [], name: "Global memory and rules" };

function Grant({ agent, workspaces }: Props) {
  const { name } = agent;
  const act = useAction();
  const [revoking, setRevoking] = useState<{ what: string; revoke: () => Promise<unknown> }>();
  const sharing = useCall("sharing_set", { workspace: "global" }).data;
  const change = (grant: Omit<Inputs["agent_grant"], "name">) =>
    act(() => host.call("agent_grant", { name, ...grant }));
  const named = workspaces.map((one) => ({ ...one, name: distinctName(one, workspaces) }));

  return (
    <>
      <Section title="May use">
        <div className={styles.choices}>
          {ALL.map((capability) => (
            <Checkbox
              key={capability}
              checked={agent.capabilities.includes(capability)}
              onChange={(on) => change({ [on ? "allow" : "deny"]: [capability] })}
            >
              {CAPABILITIES[capability]}
            </Checkbox>
          ))}
        </div>
      </Section>
      <Section title="May work in">
        <Checkbox checked={agent.roams} onChange={(roam) => change({ roam })}>
          Any workspace that it is started in on this machine
        </Checkbox>
        <small>With a key, it reaches only those ticked here.</small>
        <div className={styles.choices}>
          {[...named, GLOBAL].map(({ workspace_id, joined, name }) => (
            <Checkbox
              key={workspace_id}
              checked={isGranted(agent, { workspace_id, joined })}
              onChange={(on) => change({ [on ? "add_workspaces" : "remove_workspaces"]: [workspace_id] })}
            >
              {name}
            </Checkbox>
          ))}
        </div>
      </Section>
      <Section title="Sharing">
        <Checkbox
          checked={!sharing?.off_for_agents.includes(name)}
          onChange={(enabled) =>
            act(() => host.call("sharing_set", { agent: name, enabled, workspace: "global" }))
          }
        >
          Shares work with other agents in the same workspace, without a handoff
        </Checkbox>
      </Section>
      {agent.keys.length > 0 && (
        <Card label="Keys">
          {agent.keys.map(({ key_id, label, created_at, revoked_at }) => (
            <CardRow
              key={key_id}
              icon={<KeyRound size={14} data-tone="plain" />}
              title={label ?? <code>{key_id}</code>}
            >
              <small>
                <RelativeTime at={created_at} />
              </small>
              {revoked_at ? (
                <Badge>Revoked</Badge>
              ) : (
                <Button
                  onClick={() =>
                    setRevoking({ what: "this key", revoke: () => host.call("agent_key_revoke", { key_id }) })
                  }
                >
                  Revoke key…
                </Button>
              )}
            </CardRow>
          ))}
        </Card>
      )}
      <Toolbar>
        <Button
          icon={KeyRound}
          onClick={() => act(async () => offerKey(await host.call("agent_key_add", { name })))}
        >
          New key
        </Button>
        <Button
          onClick={() => setRevoking({ what: name, revoke: () => host.call("agent_revoke", { name }) })}
        >
          Revoke agent…
        </Button>
      </Toolbar>
      {revoking && (
        <FormDialog
          title={`Revoke ${revoking.what}?`}
          verb="Revoke"
          danger
          onSubmit={revoking.revoke}
          onClose={() => setRevoking(undefined)}
        >
          <p>Its next call is refused. What it has written stays.</p>
        </FormDialog>
      )}
    </>
  );
}
