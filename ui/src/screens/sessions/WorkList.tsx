import { Link } from "wouter";
import { RelativeTime } from "../../components/RelativeTime";
import type { WorkSummary } from "../../generated/outputs";
import { ForkedMark, StatusIcon, STATUSES, UNTITLED } from "./marks";
import styles from "./WorkList.module.css";

export function WorkList({ work, selected }: { work: WorkSummary[]; selected: string | undefined }) {
  return byProject(work).map(([id, { name, items }]) => (
    <section key={id}>
      <h2 className={styles.project}>{name}</h2>
      <ul>
        {items.map((item) => (
          <li key={item.work_id}>
            <Row work={item} selected={item.work_id === selected} />
          </li>
        ))}
      </ul>
    </section>
  ));
}

function Row({ work, selected }: { work: WorkSummary; selected: boolean }) {
  return (
    <Link href={`/${work.work_id}`} className={styles.row} aria-current={selected}>
      <StatusIcon status={work.status} />
      <span className={styles.objective}>{work.objective ?? UNTITLED}</span>
      <RelativeTime at={work.updated_at} />
      {work.next_step && <span className={styles.next}>{work.next_step}</span>}
      <span className={styles.facts}>
        <span>
          <bdi>{work.agent}</bdi> · {STATUSES[work.status].label}
        </span>
        {work.forked && <ForkedMark />}
      </span>
    </Link>
  );
}

/** Groups by id, since two projects may share a name. The project with the newest work stays first. */
function byProject(work: WorkSummary[]) {
  const projects = new Map<string, { name: string; items: WorkSummary[] }>();
  for (const item of work) {
    const id = item.workspace_id ?? "global";
    const project = projects.get(id) ?? { name: item.workspace, items: [] };
    project.items.push(item);
    projects.set(id, project);
  }
  return [...projects];
}
