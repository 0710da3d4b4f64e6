import { CircleAlert, CircleCheck, CircleDashed, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Input } from "../../components/fields";
import { plural } from "../../components/format";
import { Card, CardRow, Section } from "../../components/layout";
import { RelativeTime } from "../../components/RelativeTime";
import { useAction } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { RemoteStatus } from "../../generated/outputs";
import { host } from "../../host";
import { tellOutcome } from "./outcome";

const SHOWN_FILES = 5;

export function Remotes({ remotes }: { remotes: RemoteStatus[] }) {
  const [dropping, setDropping] = useState<string>();
  const [isAdding, setAdding] = useState(false);
  return (
    <Section
      title="Remotes"
      aside={
        <Button variant="quiet" icon={Plus} onClick={() => setAdding(true)}>
          Add a remote
        </Button>
      }
    >
      <Card label="Remotes">
        {remotes.length === 0 && <CardRow title="Add a folder or a bucket, or nothing can pass." />}
        {remotes.map((status) => (
          <CardRow
            key={status.remote}
            icon={<State status={status} />}
            title={<strong>{status.remote}</strong>}
            note={<Note status={status} />}
          >
            <Button variant="quiet" onClick={() => setDropping(status.remote)}>
              Stop using…
            </Button>
          </CardRow>
        ))}
      </Card>
      {dropping && (
        <FormDialog
          title="Stop using this remote?"
          verb="Stop using it"
          onSubmit={() => host.call("sync_drop_remote", { remote: dropping })}
          onClose={() => setDropping(undefined)}
        >
          <p>The files at {dropping} stay there, and you can add it again.</p>
        </FormDialog>
      )}
      {isAdding && (
        <RemoteDialog
          title="Add a remote"
          verb="Add"
          onSubmit={async (remote) => tellOutcome(await host.call("sync_add_remote", remote))}
          onClose={() => setAdding(false)}
        />
      )}
    </Section>
  );
}

function State({ status: { error, away, unread, entries_waiting } }: { status: RemoteStatus }) {
  if (error ?? unread.some((file) => file.refused)) return <CircleAlert size={16} data-tone="warning" />;
  if (away || entries_waiting > 0) return <CircleDashed size={16} data-tone="plain" />;
  return <CircleCheck size={16} data-tone="success" />;
}

function Note({ status }: { status: RemoteStatus }) {
  const { synced_at, entries_waiting, away, found_at, error, unread } = status;
  const faults = [
    ...(error ? [`${error.cause} ${error.next_step}`] : []),
    ...unread.slice(0, SHOWN_FILES).map(({ file, reason }) => `Not read: ${file}, because ${reason}.`),
  ];
  return (
    <>
      {away && "Away. "}
      {found_at && `Now at ${found_at}. `}
      {synced_at ? (
        <>
          Synced <RelativeTime at={synced_at} />
        </>
      ) : (
        "Not synced yet"
      )}
      {entries_waiting > 0 && `, ${plural(entries_waiting, "entry", "entries")} to send`}
      {faults.map((fault) => (
        <div key={fault}>{fault}</div>
      ))}
    </>
  );
}

interface DialogProps {
  title: string;
  verb: string;
  onSubmit: (remote: Inputs["sync_add_remote"], field: (name: string) => string) => Promise<unknown>;
  onClose: () => void;
  /** More fields, shown after those of the remote. */
  children?: ReactNode;
}

export function RemoteDialog({ onSubmit, children, ...dialog }: DialogProps) {
  const [remote, setRemote] = useState("");
  const act = useAction();
  const isBucket = remote.toLowerCase().startsWith("s3://");
  const submit = (field: (name: string) => string) => {
    const given = (name: string) => field(name).trim() || undefined;
    const bucket = {
      endpoint: given("endpoint"),
      region: given("region"),
      access_key_id: given("access_key_id"),
      secret_access_key: given("secret_access_key"),
    };
    return onSubmit({ remote: remote.trim(), bucket }, field);
  };

  return (
    <FormDialog {...dialog} onSubmit={submit}>
      <Field label="A folder's whole path, or s3://bucket/prefix">
        <Input required value={remote} onChange={(event) => setRemote(event.target.value)} />
      </Field>
      {host.pickFolder && !isBucket && (
        <Button onClick={() => act(async () => setRemote((await host.pickFolder?.()) ?? remote))}>
          Choose a folder…
        </Button>
      )}
      {isBucket && (
        <>
          <Field label="Endpoint, for any store but Amazon's">
            <Input name="endpoint" type="url" />
          </Field>
          <Field label="Region">
            <Input name="region" placeholder="us-east-1" />
          </Field>
          <Field label="Access key id">
            <Input name="access_key_id" required />
          </Field>
          <Field label="Secret access key">
            <Input name="secret_access_key" type="password" required />
          </Field>
        </>
      )}
      {children}
    </FormDialog>
  );
}
