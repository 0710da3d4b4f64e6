import { Laptop, Pencil, Plus, RefreshCw, ShieldOff } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Input } from "../../components/fields";
import { plural } from "../../components/format";
import { Card, CardRow, Detail, Screen, Section, Toolbar } from "../../components/layout";
import { Callout, Notice, Unread } from "../../components/Notice";
import { useAction, useCall } from "../../data/calls";
import type { Device, SyncStatus } from "../../generated/outputs";
import { host } from "../../host";
import { Choices } from "./Choices";
import { offerCodes } from "./codes";
import { tellOutcome } from "./outcome";
import { PairDialog } from "./PairDialog";
import { DeviceNote, OverCap } from "./Readiness";
import { Remotes } from "./Remotes";

export function Devices() {
  const { data: status, error } = useCall("sync_status", {});
  const [dialog, setDialog] = useState<"start" | "join">();
  const workspaces = useCall("workspace_list", {}).data?.workspaces;
  const join = <Button onClick={() => setDialog("join")}>Join with an invite…</Button>;

  return (
    <Screen title="Devices">
      {!status ? (
        <Unread what="the devices" error={error} />
      ) : status.paired ? (
        <Circle status={status} join={join} />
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
      {dialog && status && workspaces && (
        <PairDialog
          isJoining={dialog === "join"}
          status={status}
          workspaces={workspaces}
          onClose={() => setDialog(undefined)}
        />
      )}
    </Screen>
  );
}

function Circle({ status, join }: { status: SyncStatus; join: ReactNode }) {
  const act = useAction();
  const [removing, setRemoving] = useState<Device>();
  const [renaming, setRenaming] = useState<Device>();
  const members = status.devices.filter((device) => !device.removed);

  return (
    <Detail
      title={plural(members.length, "paired device")}
      meta={status.progress ? `${status.progress.doing}…` : "They share all that is not kept local."}
      actions={
        <>
          {!status.removed && (
            <Button
              icon={Plus}
              onClick={() => act(async () => offerCodes(await host.call("sync_invite", {})))}
            >
              Pair a device
            </Button>
          )}
          <Button
            variant="primary"
            icon={RefreshCw}
            disabled={status.remotes.length === 0}
            onClick={() => act(async () => tellOutcome(await host.call("sync", {})))}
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
            {!device.removed && !status.removed && (
              <Button
                variant="quiet"
                icon={Pencil}
                aria-label={`Rename ${device.name}`}
                onClick={() => setRenaming(device)}
              />
            )}
          </CardRow>
        ))}
      </Card>
      <Remotes remotes={status.remotes} />
      <Section title="What leaves this device">
        <Choices status={status} />
      </Section>
      {renaming && (
        <FormDialog
          title={`Rename ${renaming.name}`}
          verb="Rename"
          onSubmit={(field) => host.call("sync_rename", { device: renaming.device_id, name: field("name") })}
          onClose={() => setRenaming(undefined)}
        >
          <Field label="Name">
            <Input name="name" required defaultValue={renaming.name} />
          </Field>
          <p>The other devices learn the name when they next sync.</p>
        </FormDialog>
      )}
      {removing && (
        <FormDialog
          title={`Remove ${removing.name}?`}
          verb="Remove"
          danger
          onSubmit={async () => offerCodes(await host.call("sync_remove", { device: removing.device_id }))}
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
