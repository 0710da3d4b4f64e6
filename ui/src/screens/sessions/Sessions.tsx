import { Waypoints } from "lucide-react";
import { Redirect, useRoute } from "wouter";
import { Notice, Unread } from "../../components/Notice";
import { ShowMore } from "../../components/ShowMore";
import { usePages } from "../../data/usePages";
import styles from "./Sessions.module.css";
import { WorkDetail } from "./WorkDetail";
import { WorkList } from "./WorkList";

export function Sessions() {
  const query = usePages("list_work", { all_workspaces: true, limit: 50 });
  const selected = useRoute("/:workId")[1]?.workId;

  if (!query.data) return <Unread what="the list of work" error={query.error} />;
  const work = query.data.pages.flatMap((page) => page.work);
  if (!work[0]) return <NoWork />;

  return (
    <div className={styles.panes}>
      <nav aria-label="Work" className={styles.list}>
        <WorkList work={work} selected={selected} />
        <ShowMore query={query} />
      </nav>
      {selected ? (
        <WorkDetail key={selected} workId={selected} />
      ) : (
        <Redirect to={`/${work[0].work_id}`} replace />
      )}
    </div>
  );
}

function NoWork() {
  return (
    <Notice icon={Waypoints} title="No work yet">
      <p>Give each coding agent this MCP server, under its own name:</p>
      <code>baton mcp --agent claude</code>
      <p>
        Then ask it to save a checkpoint. Its work appears here at once, ready for any other agent to resume.
      </p>
    </Notice>
  );
}
