import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Notice.module.css";

interface Props {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}

/** Fills a pane that has nothing to show, and says what to do about it. */
export function Notice({ icon: Icon, title, children }: Props) {
  return (
    <div className={styles.notice}>
      <Icon size={28} strokeWidth={1.5} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Stands in for `what` until it has been read. */
export function Unread({ what, error }: { what: string; error: Error | null }) {
  if (!error) return <p className={styles.waiting}>Reading {what}…</p>;
  return (
    <Notice icon={CircleAlert} title={`Could not read ${what}`}>
      <p>{error.message}</p>
    </Notice>
  );
}
