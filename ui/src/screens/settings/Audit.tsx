import { ArrowRight } from "lucide-react";
import { Fragment } from "react";
import { Agent } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Detail } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { VirtualList } from "../../components/VirtualList";
import { usePages } from "../../data/calls";
import type { AuditEvent, AuditTrail } from "../../generated/outputs";
import { Received } from "./Received";
import styles from "./Settings.module.css";

const eventsOf = (page: AuditTrail) => page.events;

const MOST_NAMED = 3;

function What({ what, boundary }: Pick<AuditEvent, "what" | "boundary">) {
  const ids = what.split(" ");
  return (
    <>
      {ids.slice(0, MOST_NAMED).map((id, index) => (
        <Fragment key={index}>
          {index > 0 && ", "}
          <Received id={id} workIds={boundary?.scope.work_ids} />
        </Fragment>
      ))}
      {ids.length > MOST_NAMED && <span title={what}> and {ids.length - MOST_NAMED} more</span>}
    </>
  );
}

export function Audit() {
  const { items, error, loadMore } = usePages("audit", { limit: 100 }, eventsOf);
  if (!items) return <Unread what="the audit trail" error={error} />;
  return (
    <Detail
      title="Who received what"
      meta="Each time that one agent's work reached another, and the policy that let it."
    >
      {items.length === 0 ? (
        <small>Nothing has crossed yet. When one agent resumes another's work, it is listed here.</small>
      ) : (
        <VirtualList label="Crossings" className={styles.audit} items={items} rowHeight={58} onEnd={loadMore}>
          {({ at, agent, operation, what, boundary }) => (
            <div className={styles.crossing}>
              <p>
                {boundary && (
                  <>
                    <Agent name={boundary.source} />
                    <ArrowRight size={13} data-tone="plain" role="img" aria-label="to" />
                  </>
                )}
                <Agent name={agent} />
                {boundary && <Badge>{boundary.policy_refs[0]?.split(":")[0] ?? boundary.purpose}</Badge>}
              </p>
              <small>
                <RelativeTime at={at} />
              </small>
              <small>
                {operation} · <What what={what} boundary={boundary} />
              </small>
            </div>
          )}
        </VirtualList>
      )}
    </Detail>
  );
}
