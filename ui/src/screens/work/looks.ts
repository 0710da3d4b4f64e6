import { CircleCheck, CircleDot, CirclePause, CircleSlash, GitFork } from "lucide-react";
import type { Look } from "../../components/Badge";
import type { WorkStatus } from "../../generated/outputs";

export const STATUSES: Record<WorkStatus, Look> = {
  working: { label: "Working", icon: CircleDot, tone: "active" },
  blocked: { label: "Blocked", icon: CircleSlash, tone: "danger" },
  awaiting_approval: { label: "Awaiting approval", icon: CirclePause, tone: "warning" },
  done: { label: "Done", icon: CircleCheck, tone: "success" },
};

export const FORKED: Look = { label: "Forked", icon: GitFork, tone: "warning" };

export const UNTITLED = "Untitled work";
