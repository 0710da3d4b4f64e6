import { Laptop, Plus, RefreshCw, ShieldOff } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { plural } from "../../components/format";
import { Card, CardRow, Detail, Screen, Section, Toolbar } from "../../components/layout";
import { Callout, Notice, Unread } from "../../components/Notice";
import { SecretsDialog, type Secret } from "../../components/Secrets";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import type { Device, Paired, Synced, SyncStatus } from "../../generated/outputs";
import { host } from "../../host";
import { CallError } from "../../host/host";
import { Choices } from "./Choices";
import { DeviceNote, OverCap, describeReceived } from "./Readiness";
import { RemoteDialog, Remotes } from "./Remotes";

type Codes = Pick<Paired, "invite" | "recovery_code">;

export function Devices() {
  const { data: status, error } = useCall("sync_status", {});
  const [dialog, setDialog] = useState<"start" | "join">();
  const [secrets, setSecrets] = useState<Secret[]>();
  const close = () => setDialog(undefined);
  const join = <Button onClick={() => setDialog("join")}>Join with an invite…</Button>;

  return (
    <Screen title="Devices">
      {!status ? (
        <Unread what="the devices" error={error} />
      ) : status.paired ? (
        <Circle status={status} join={join} onCodes={(made) => setSecrets(codes(made))} />
      ) : (
        <Notice icon={Laptop} title="Only this device">
          <p>
            Carry your work to other machines through a USB stick, a shared folder or an S3 bucket. It is
            encrypted there, and no account is needed.
          </p>
          <Toolbar>
            <Button variant="primary" onClick={() => setDialog("start")}>
              Start syncing…
            </Button>
            {join}
          </Toolbar>
        </Notice>
      )}
      {dialog === "start" && (
        <RemoteDialog
          title="Start syncing"
          verb="Start"
          onSubmit={async (remote) => setSecrets(codes(await host.call("sync_init", remote)))}
          onClose={close}
        />
      )}
      {dialog === "join" && (
        <RemoteDialog
          title="Join your other devices"
          verb="Join"
          asksForInvite
          onSubmit={(remote, invite) => host.call("sync_join", { ...remote, invite })}
          onClose={close}
        />
      )}
      {secrets?.[0] && (
        <SecretsDialog title="Copy this now" secrets={secrets} onClose={() => setSecrets(undefined)} />
      )}
    </Screen>
  );
}

function codes(made: Codes): Secret[] {
  const all = [
    ["On one other device, within 7 days, join the same remote with this invite.", made.invite],
    [
      "Keep this recovery code safe, in place of any earlier one. It works even if every device is lost.",
      made.recovery_code,
    ],
  ] as const;
  return all.flatMap(([about, text]) => (text ? [{ about, text }] : []));
}

interface CircleProps {
  status: SyncStatus;
  join: ReactNode;
  onCodes: (made: Codes) => void;
}

function Circle({ status, join, onCodes }: CircleProps) {
  const act = useAction();
  const [removing, setRemoving] = useState<Device>();
  const members = status.devices.filter((device) => !device.removed);

  return (
    <Detail
      title={plural(members.length, "paired device")}
      meta={status.progress ? `${status.progress.doing}…` : "They share all that is not kept local."}
      actions={
        <>
          {!status.removed && (
            <Button icon={Plus} onClick={() => act(async () => onCodes(await host.call("sync_invite", {})))}>
              Pair a device
            </Button>
          )}
          <Button
            variant="primary"
            icon={RefreshCw}
            disabled={status.remotes.length === 0}
            onClick={() => act(async () => tell(await host.call("sync", {})))}
          >
            Sync now
          </Button>
        </>
      }
    >
      {status.removed && (
        <Callout icon={ShieldOff} tone="danger" action={join}>
          This device has been removed. It receives nothing new, and what it sends is held for review.
        </Callout>
      )}
      <OverCap artefacts={status.over_cap} />
      <Card label="Devices">
        {status.devices.map((device) => (
          <CardRow
            key={device.device_id}
            icon={<Laptop size={16} data-tone="plain" />}
            title={<strong>{device.name}</strong>}
            note={<DeviceNote device={device} />}
          >
            {device.entries_held > 0 && (
              <Link href="/review">{plural(device.entries_held, "entry", "entries")} held</Link>
            )}
            {device.is_this && <Badge>This device</Badge>}
            {device.removed && <Badge tone="danger">Removed</Badge>}
            {!device.is_this && !device.removed && !status.removed && (
              <Button variant="quiet" onClick={() => setRemoving(device)}>
                Remove…
              </Button>
            )}
          </CardRow>
        ))}
      </Card>
      <Remotes remotes={status.remotes} />
      <Section title="What leaves this device">
        <Choices status={status} />
      </Section>
      {removing && (
        <FormDialog
          title={`Remove ${removing.name}?`}
          verb="Remove"
          danger
          onSubmit={async () => onCodes(await host.call("sync_remove", { device: removing.device_id }))}
          onClose={() => setRemoving(undefined)}
        >
          <p>
            It keeps what it has, and can read nothing new. What it writes from now on waits for your review.
          </p>
        </FormDialog>
      )}
    </Detail>
  );
}

function tell({ remotes, damaged_artefacts: damaged }: Synced) {
  const failure = remotes[0]?.error;
  if (failure && remotes.every((remote) => remote.error)) throw new CallError(failure);
  const total = (field: "entries_received" | "entries_sent") =>
    remotes.reduce((sum, remote) => sum + remote[field], 0);
  const [received, sent] = [total("entries_received"), total("entries_sent")];
  const news = remotes.flatMap((remote) => remote.received).map(describeReceived);
  const totals = `Received ${plural(received, "entry", "entries")}, sent ${String(sent)}`;
  const outcome = received + sent === 0 ? "Nothing new" : [totals, ...news].join(". ");
  const failed = damaged.length > 0;
  const damage = `Damaged, with no sound copy on a remote: ${damaged.join(", ")}. Park each original again.`;
  toast(failed ? `${outcome}. ${damage}` : outcome, { failed });
}
