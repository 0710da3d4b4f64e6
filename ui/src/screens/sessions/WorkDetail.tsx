import { Folder, GitBranch } from "lucide-react";
import { Unread } from "../../components/Notice";
import { ShowMore } from "../../components/ShowMore";
import { usePages } from "../../data/usePages";
import { CheckpointEntry } from "./CheckpointEntry";
import { ForkedMark, StatusIcon, STATUSES, UNTITLED } from "./marks";
import styles from "./WorkDetail.module.css";

export function WorkDetail({ workId }: { workId: string }) {
  const query = usePages("get_work", { work_id: workId, limit: 20 });
  const pages = query.data?.pages;
  if (!pages?.[0]) return <Unread what="this work" error={query.error} />;
  const { work } = pages[0];

  return (
    <div className={styles.detail}>
      <header>
        <h1>{work.objective ?? UNTITLED}</h1>
        <p className={styles.facts}>
          <span>
            <StatusIcon status={work.status} />
            {STATUSES[work.status].label}
          </span>
          <span>
            <Folder size={14} />
            {work.workspace}
          </span>
          {work.branch && (
            <span>
              <GitBranch size={14} />
              {work.branch}
            </span>
          )}
          {work.forked && <ForkedMark />}
        </p>
        {work.forked && (
          <p className={styles.fork}>
            {work.heads.length} checkpoints were written without knowing of each other. All stand until one
            supersedes them.
          </p>
        )}
      </header>
      <ol aria-label="Checkpoints">
        {pages
          .flatMap((page) => page.checkpoints)
          .map((checkpoint) => (
            <CheckpointEntry key={checkpoint.checkpoint_id} checkpoint={checkpoint} work={work} />
          ))}
      </ol>
      <ShowMore query={query} />
    </div>
  );
}
