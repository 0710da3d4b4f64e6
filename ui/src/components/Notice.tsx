import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";
import styles from "./Notice.module.css";
import { Said } from "./Said";

interface Props {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}

/** Fills a pane that has nothing to show, and says what to do about it. */
export function Notice({ icon: Icon, title, children }: Props) {
  return (
    <div className={styles.notice}>
      <span className={styles.emblem}>
        <Icon size={20} strokeWidth={1.6} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A placeholder shown while `what` is loading, or the error if loading failed. */
export function Unread({ what, error }: { what: string; error: Error | null }) {
  if (!error) {
    return (
      <p aria-busy className={styles.waiting}>
        Reading {what}…
      </p>
    );
  }
  return (
    <Notice icon={CircleAlert} title={`Could not read ${what}`}>
      <p>
        <Said>{error.message}</Said>
      </p>
    </Notice>
  );
}

interface CalloutProps {
  icon: LucideIcon;
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}

/** A highlighted note about the content beside it. */
export function Callout({ icon: Icon, tone = "plain", action, children }: CalloutProps) {
  return (
    <div className={styles.callout} data-tone={tone}>
      <Icon size={15} />
      <div>{children}</div>
      {action}
    </div>
  );
}
