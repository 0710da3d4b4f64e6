import { CopyButton } from "../../components/Button";

export function Restore({ snapshotId, folder }: { snapshotId: string; folder?: string | null }) {
  const command = `baton work restore ${snapshotId}${folder ? "" : " --into DIR"}`;
  return <CopyButton label="Restore" text={command} />;
}
