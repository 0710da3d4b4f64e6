import { CircleAlert } from "lucide-react";
import { bytes, plural } from "../../components/format";
import { Callout } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import type { Device, Received, SyncStatus, Tally } from "../../generated/outputs";

const SHOWN_ARTEFACTS = 3;

const NOUNS: [keyof Tally, string][] = [
  ["checkpoints", "checkpoint"],
  ["facts", "fact"],
  ["rules", "rule"],
  ["erasures", "erasure"],
  ["artefacts", "artefact"],
  ["handoffs", "handoff"],
  ["other", "other record"],
];

const phrases = (tally: Tally) =>
  NOUNS.filter(([field]) => tally[field] > 0).map(([field, noun]) => plural(tally[field], noun));

export function describeReceived({ device, records, conflicts }: Received) {
  const toReview = conflicts > 0 ? [`${plural(conflicts, "conflict")} to review`] : [];
  return `From ${device}: ${[...phrases(records), ...toReview].join(", ")}`;
}

/** When a device last synced, and what it is not known to have. */
export function DeviceNote({ device }: { device: Device }) {
  return (
    <>
      {device.synced_at ? "Last synced " : "Last wrote "}
      <RelativeTime at={device.synced_at ?? device.heard_at} />
      {!device.is_this && !device.removed && `. ${readiness(device)}`}
    </>
  );
}

function readiness({ lacks }: Device) {
  if (!lacks) return "It has not said what it has.";
  const lacking = phrases(lacks);
  return lacking.length === 0 ? "Up to date." : `May lack ${lacking.join(", ")}.`;
}

export function OverCap({ artefacts }: { artefacts: SyncStatus["over_cap"] }) {
  if (artefacts.length === 0) return null;
  return (
    <Callout icon={CircleAlert} tone="warning">
      {plural(artefacts.length, "artefact")} cannot reach every device.
      {artefacts.slice(0, SHOWN_ARTEFACTS).map(({ artefact_id, size_bytes, capped_by }) => (
        <div key={artefact_id}>
          {artefact_id.slice(0, 16)}… ({bytes(size_bytes)}) is over the cap of {capped_by.join(" and ")}.
        </div>
      ))}
    </Callout>
  );
}
