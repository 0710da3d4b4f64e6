import { CircleCheck, CircleDot, CirclePause, CircleSlash, GitFork } from "lucide-react";
import type { Look } from "../../components/Badge";
import type { Occasion, WorkStatus } from "../../generated/outputs";

export const STATUSES: Record<WorkStatus, Look> = {
  working: { label: "Working", icon: CircleDot, tone: "active" },
  blocked: { label: "Blocked", icon: CircleSlash, tone: "danger" },
  awaiting_approval: { label: "Awaiting approval", icon: CirclePause, tone: "warning" },
  done: { label: "Done", icon: CircleCheck, tone: "success" },
};

export const FORKED: Look = { label: "Forked", icon: GitFork, tone: "warning" };

export const UNTITLED = "Untitled work";

/** When a snapshot was taken, as the end of a sentence. */
export const OCCASIONS: Record<Occasion, string> = {
  checkpoint: "at a checkpoint",
  conversation_start: "as a conversation began",
  turn_end: "at the end of a turn",
  cut_off: "after a conversation was cut off",
  before_discard: "before a command that discards changes",
  before_restore: "before a restore",
  after_restore: "after a restore",
  transfer: "for another device",
};
