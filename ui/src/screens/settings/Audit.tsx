import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { Agent } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Detail } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { VirtualList } from "../../components/VirtualList";
import { usePages } from "../../data/calls";
import type { AuditTrail } from "../../generated/outputs";
import styles from "./Settings.module.css";

const eventsOf = (page: AuditTrail) => page.events;

const IDS_SHOWN = 6;

function linked(id: string) {
  return <span key={id}>{id.startsWith("wk_") ? <Link href={`/sessions/${id}`}>{id}</Link> : id} </span>;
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
                {operation} · {what.split(" ").slice(0, IDS_SHOWN).map(linked)}
                {what.split(" ").length > IDS_SHOWN && "…"}
              </small>
            </div>
          )}
        </VirtualList>
      )}
    </Detail>
  );
}
