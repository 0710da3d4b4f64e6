// Tells the person how a sync went. "Nothing new" is said only if every remote was read in full.

import { plural } from "../../components/format";
import { toast } from "../../components/toast";
import type { Exchange, Synced } from "../../generated/outputs";
import { describeReceived } from "./Readiness";

type Counter = {
  [Field in keyof Exchange]-?: Exchange[Field] extends number ? Field : never;
}[keyof Exchange];
type Outcome = Pick<Synced, "remotes"> & Partial<Synced>;

export function tellOutcome(outcome: Outcome) {
  const [moved, faults] = [movements(outcome.remotes), faultsOf(outcome)];
  const sentences = [...moved, ...faults];
  toast(sentences.length === 0 ? "Nothing new" : sentences.join(" "), { failed: faults.length > 0 });
}

function movements(remotes: Exchange[]): string[] {
  const counted = (field: Counter, one: string, many?: string) => {
    const total = remotes.reduce((sum, remote) => sum + remote[field], 0);
    return total > 0 ? [plural(total, one, many)] : [];
  };
  const passed = (way: "received" | "sent") => [
    ...counted(`entries_${way}`, "entry", "entries"),
    ...counted(`artefacts_${way}`, "artefact"),
    ...counted(`snapshot_files_${way}`, "snapshot file"),
  ];
  const sentence = (verb: string, counts: string[]) => (counts[0] ? [`${verb} ${counts.join(", ")}.`] : []);
  return [
    ...sentence("Received", passed("received")),
    ...sentence("Sent", passed("sent")),
    ...sentence("Held for review:", counted("entries_held", "entry", "entries")),
    ...remotes.flatMap((remote) => remote.received).map((news) => `${describeReceived(news)}.`),
  ];
}

function faultsOf({ remotes, removed, damaged_artefacts: damaged = [], over_cap = [] }: Outcome): string[] {
  const ofRemote = ({ remote, away, error, unread }: Exchange) => {
    const refused = unread.filter((file) => file.refused).length;
    const waiting = unread.length - refused;
    return [
      error ? `${error.cause} ${error.next_step}` : away && `${remote} is away, and was not synced.`,
      refused > 0 && `Refused ${plural(refused, "file")} at ${remote}.`,
      waiting > 0 && `Could not read ${plural(waiting, "file")} at ${remote} yet.`,
    ];
  };
  return [
    removed && "This device has been removed, and receives nothing new.",
    ...remotes.flatMap(ofRemote),
    over_cap.length > 0 && `${plural(over_cap.length, "artefact is", "artefacts are")} over a device's cap.`,
    damaged.length > 0 &&
      `Damaged, with no sound copy on a remote: ${damaged.join(", ")}. Park each original again.`,
  ].filter((fault) => typeof fault === "string");
}
