import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import { Button } from "../../components/Button";
import { Card, CardRow, Detail } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { Said } from "../../components/Said";
import { useAction, useCall } from "../../data/calls";
import type { ClientId, ClientState } from "../../generated/outputs";
import { host } from "../../host";
import { CallError } from "../../host/host";

export function Clients() {
  const { data, error } = useCall("clients_list", {});
  if (!data) return <Unread what="the clients" error={error} />;
  return (
    <Detail
      title="Clients"
      meta="Connecting adds Baton's server, its hooks and a permission for its tools to a coding agent's own configuration."
    >
      <ClientList clients={data.clients.toSorted((a, b) => Number(b.installed) - Number(a.installed))} />
      <Policies />
    </Detail>
  );
}

export function Policies() {
  const { data } = useCall("clients_connect", { dry_run: true });
  return (
    <>
      <small>
        <Said>{data?.reading_policy}</Said>
      </small>
      <small>
        <Said>{data?.sharing_policy}</Said>
      </small>
    </>
  );
}

/** Connects or disconnects clients. All are tried, and then the first error, if any, is thrown. */
export async function change(operation: "clients_connect" | "clients_disconnect", clients: ClientId[]) {
  const fault = (await host.call(operation, { clients })).clients.find((client) => client.fault)?.fault;
  if (fault) throw new CallError(fault);
}

export function ClientList({ clients }: { clients: ClientState[] }) {
  const act = useAction();
  return (
    <Card label="Clients">
      {clients.map((client) => (
        <CardRow
          key={client.id}
          icon={<State client={client} />}
          title={<strong>{client.name}</strong>}
          note={<Said>{note(client)}</Said>}
        >
          {client.awaits_consent && (
            <Button variant="plain" onClick={() => act(() => change("clients_connect", [client.id]))}>
              Connect again
            </Button>
          )}
          {(client.installed || client.connected) && (
            <Button
              variant={client.connected ? "quiet" : "plain"}
              onClick={() =>
                act(() => change(client.connected ? "clients_disconnect" : "clients_connect", [client.id]))
              }
            >
              {client.connected ? "Disconnect" : "Connect"}
            </Button>
          )}
        </CardRow>
      ))}
    </Card>
  );
}

function State({ client: { fault, connected } }: { client: ClientState }) {
  if (fault) return <CircleAlert size={16} data-tone="danger" />;
  return connected ? (
    <CircleCheck size={16} data-tone="success" />
  ) : (
    <CircleDashed size={16} data-tone="plain" />
  );
}

function note(client: ClientState): string {
  const { fault, installed, connected, has_hooks, supports_hooks, awaits_consent, next_steps } = client;
  if (fault) return `${fault.cause} ${fault.next_step}`;
  if (!connected) return installed ? "Installed, not connected" : "Not found on this machine";
  const state = supports_hooks && !has_hooks ? "Connected, with hooks missing." : "Connected.";
  return [state, ...(awaits_consent ? ["Its session files are not read yet."] : []), ...next_steps].join(" ");
}
