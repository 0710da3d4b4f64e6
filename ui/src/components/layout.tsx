// The frame that every screen shares: a bar, then a list beside the chosen item, or one page.

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./layout.module.css";

interface ScreenProps {
  title: string;
  /** Controls shown beside the title, for switching views. */
  views?: ReactNode;
  /** Controls shown at the far end of the title bar. */
  tools?: ReactNode;
  children: ReactNode;
}

export function Screen({ title, views, tools, children }: ScreenProps) {
  return (
    <>
      <header className={styles.bar}>
        <h1>{title}</h1>
        {views}
        <div className={styles.tools}>{tools}</div>
      </header>
      <div className={styles.body}>{children}</div>
    </>
  );
}

interface DetailProps {
  title: ReactNode;
  meta?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Detail({ title, meta, actions, children }: DetailProps) {
  return (
    <article className={styles.detail}>
      <div className={styles.scroller} tabIndex={0}>
        <div className={styles.page}>
          <header>
            <h2>{title}</h2>
            <div className={styles.actions}>{actions}</div>
            {meta && <div className={styles.meta}>{meta}</div>}
          </header>
          {children}
        </div>
      </div>
    </article>
  );
}

/** One item in the line of details (`meta`) under a heading. */
export function Meta({ icon: Icon, children }: { icon?: LucideIcon; children: ReactNode }) {
  return (
    <span className={styles.fact}>
      {Icon && <Icon size={13} />}
      <span>{children}</span>
    </span>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className={styles.section}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Toolbar({ children }: { children: ReactNode }) {
  return <div className={styles.toolbar}>{children}</div>;
}

/** A bordered list of {@link CardRow}s. */
export function Card({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul aria-label={label} className={styles.card}>
      {children}
    </ul>
  );
}

interface CardRowProps {
  icon?: ReactNode;
  title: ReactNode;
  note?: ReactNode;
  /** Content shown at the far end of the row. */
  children?: ReactNode;
}

export function CardRow({ icon, title, note, children }: CardRowProps) {
  return (
    <li>
      {icon}
      <div>
        <div>{title}</div>
        {note && <small>{note}</small>}
      </div>
      {children}
    </li>
  );
}

/** Shows stored text as a paragraph, keeping its line breaks. */
export function Prose({ children }: { children: ReactNode }) {
  return <p className={styles.prose}>{children}</p>;
}
