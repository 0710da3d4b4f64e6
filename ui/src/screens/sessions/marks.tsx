import { CircleCheck, CircleDot, CirclePause, CircleSlash, GitFork, type LucideIcon } from "lucide-react";
import { Badge } from "../../components/Badge";
import type { WorkStatus } from "../../generated/outputs";

export const STATUSES: Record<WorkStatus, { label: string; Icon: LucideIcon; color: string }> = {
  working: { label: "Working", Icon: CircleDot, color: "var(--active)" },
  blocked: { label: "Blocked", Icon: CircleSlash, color: "var(--danger)" },
  awaiting_approval: { label: "Awaiting approval", Icon: CirclePause, color: "var(--warning)" },
  done: { label: "Done", Icon: CircleCheck, color: "var(--success)" },
};

export const UNTITLED = "Untitled work";

export function StatusIcon({ status }: { status: WorkStatus }) {
  const { Icon, color } = STATUSES[status];
  return <Icon size={14} style={{ color }} />;
}

export function ForkedMark() {
  return (
    <Badge tone="warning">
      <GitFork size={11} />
      Forked
    </Badge>
  );
}
