// The labels for each kind of review item. The daemon decides which actions an item offers.

import {
  Copy,
  Eraser,
  FileDiff,
  GitCompareArrows,
  GitFork,
  GitMerge,
  Handshake,
  Hourglass,
  Laptop,
  Pin,
  ShieldAlert,
  ShieldQuestion,
} from "lucide-react";
import type { Look } from "../../components/Badge";
import type { ReviewAction, ReviewItem, ReviewKind } from "../../generated/outputs";
import { actionLines } from "./Statements";

interface Kind extends Look {
  group: string;
  about: string;
  verbs?: Partial<Record<ReviewAction, string>>;
  /** What to say once one of the `verbs` has been done. */
  done?: Partial<Record<ReviewAction, string>>;
  /** The route of the screen that shows the record named by the item's `about_id`. */
  screen?: string;
}

export const KINDS: Record<ReviewKind, Kind> = {
  approval: {
    label: "Approval",
    group: "Approvals",
    icon: ShieldQuestion,
    tone: "warning",
    about: "An agent is waiting to take this action. Approving covers exactly this, once.",
  },
  quarantine: {
    label: "Quarantined file",
    group: "Quarantined files",
    icon: ShieldAlert,
    tone: "danger",
    about: "This file is withheld from agents. Anything hidden in it is spelled out below.",
    verbs: { approve: "Release" },
    done: { approve: "Released" },
  },
  changed_file: {
    label: "Changed file",
    group: "Changed files",
    icon: FileDiff,
    tone: "warning",
    about:
      "A file that says who the agent is has changed, or one of its files has lost most of its text. Restore puts back the last good version.",
    verbs: { approve: "Accept", reject: "Restore" },
    done: { approve: "Accepted", reject: "Restored" },
  },
  held_entries: {
    label: "Removed device",
    group: "Removed devices",
    icon: Laptop,
    tone: "danger",
    about: "These are the newest of its entries. Accepting takes them all in, on every device, for good.",
    verbs: { approve: "Accept" },
    done: { approve: "Accepted" },
  },
  fork: {
    label: "Fork",
    group: "Forks",
    icon: GitFork,
    tone: "active",
    about:
      "These checkpoints were written without knowing of each other. Keep the one to carry on from, or merge their results.",
    verbs: { merge: "Merge" },
    screen: "/work",
  },
  session_fork: {
    label: "Session fork",
    group: "Session forks",
    icon: GitFork,
    tone: "active",
    about: "This session changed on two devices that were apart. Keep the state to carry on from.",
  },
  accepted_twice: {
    label: "Accepted twice",
    group: "Handoffs accepted twice",
    icon: Handshake,
    tone: "active",
    about:
      "Devices that were apart each saw this accepted. Keeping one ends the other's right to the work, for good.",
  },
  proposal: {
    label: "Proposal",
    group: "Proposals",
    icon: Pin,
    tone: "active",
    about: "An agent would replace a fact that you pinned. Its proposal is the last one here.",
    screen: "/memory",
  },
  contradiction: {
    label: "Contradiction",
    group: "Contradictions",
    icon: GitCompareArrows,
    tone: "warning",
    about: "These values disagree, and agents are shown all of them until one stands.",
    screen: "/memory",
  },
  edit_against_delete: {
    label: "Changed and deleted",
    group: "Changed and deleted",
    icon: Eraser,
    tone: "warning",
    about: "One device changed this fact while another deleted it. Until you choose, the change stands.",
    screen: "/memory",
  },
  near_duplicate: {
    label: "Near-duplicate",
    group: "Near-duplicates",
    icon: Copy,
    tone: "plain",
    about: "These facts say nearly the same. Keep one, or merge them.",
    screen: "/memory",
  },
  stale_fact: {
    label: "Stale fact",
    group: "Stale facts",
    icon: Hourglass,
    tone: "plain",
    about: "Nobody has confirmed this in a while. Does it still hold?",
    verbs: { keep: "Still true", reject: "Withdraw" },
    done: { reject: "Withdrawn" },
    screen: "/memory",
  },
  landed_work: {
    label: "Landed work",
    group: "Landed work",
    icon: GitMerge,
    tone: "plain",
    about: "All of this work's changes are on the default branch, and nothing is pending. Is it finished?",
    verbs: { approve: "Finish" },
    done: { approve: "Finished" },
    screen: "/work",
  },
};

/** Whether items of this kind are about a file, whose full path is their title. */
export const isAboutFile = (kind: ReviewKind) => kind === "quarantine" || kind === "changed_file";

/**
 * A short name for a review item. Of a file's path, only the file name is used. Of a command of several lines, only the
 * first is, since the title joins them as if they were one command.
 */
export function nameOf({ kind, title, sides: [side] }: ReviewItem): string {
  if (isAboutFile(kind)) return title.replace(/.*[/\\]/, "");
  const [first = "", ...rest] = kind === "approval" && side ? actionLines(side) : [];
  return rest.length > 0 ? `${first.slice(0, title.length)} …` : title;
}

export const ACTIONS: Record<ReviewAction, { verb: string; done: string; key: string }> = {
  approve: { verb: "Approve", done: "Approved", key: "A" },
  reject: { verb: "Reject", done: "Rejected", key: "R" },
  keep: { verb: "Keep", done: "Kept", key: "1" },
  merge: { verb: "Merge…", done: "Merged", key: "M" },
  dismiss: { verb: "Dismiss", done: "Dismissed", key: "D" },
};

export const doneOf = (kind: ReviewKind, action: ReviewAction) =>
  KINDS[kind].done?.[action] ?? ACTIONS[action].done;
