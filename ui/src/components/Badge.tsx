import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Badge.module.css";

export type Tone = "plain" | "active" | "success" | "warning" | "danger";

/** The label, icon and colour with which a status is shown on every screen. */
export interface Look {
  label: string;
  icon: LucideIcon;
  tone: Tone;
}

interface Props {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}

export function Badge({ tone = "plain", icon: Icon, children }: Props) {
  return (
    <span className={styles.badge} data-tone={tone}>
      {Icon && <Icon size={11} />}
      {children}
    </span>
  );
}

export function LookIcon({ look: { icon: Icon, tone, label } }: { look: Look }) {
  return <Icon size={15} data-tone={tone} role="img" aria-label={label} />;
}

export function LookBadge({ look: { label, ...look } }: { look: Look }) {
  return <Badge {...look}>{label}</Badge>;
}
