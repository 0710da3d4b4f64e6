import { Link } from "wouter";
import { agentColor, agentLabel } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Section } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { RelativeTime, shortTime } from "../../components/RelativeTime";
import { VirtualList } from "../../components/VirtualList";
import { useCall } from "../../data/calls";
import type { Fact } from "../../generated/outputs";
import styles from "./Memory.module.css";

/** A label for what happened to a version of a fact, such as "Withdrawn". Undefined if it is current. */
export function fate(fact: Fact): string | undefined {
  if (fact.deleted) return "Withdrawn";
  if (fact.undone) return "Undone";
  if (fact.proposed) return "Proposed";
  return fact.superseded_by ? "Replaced" : undefined;
}

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** Formats a time as just a date if it is midnight UTC, which is how plain dates are stored. */
const day = (at: string) => (at.endsWith("T00:00:00Z") ? dates.format(new Date(at)) : shortTime(at));

function validity({ valid_from, valid_to }: Fact): string {
  const limits = [valid_from && `from ${day(valid_from)}`, valid_to && `until ${day(valid_to)}`];
  return limits.some(Boolean) ? `True ${limits.filter(Boolean).join(" ")}` : "";
}

export const useHistory = (factId: string) =>
  useCall("memory_history", { fact_id: factId, token_budget: 100_000 });

export function History({ factId }: { factId: string }) {
  const { data, error } = useHistory(factId);
  if (!data) return <Unread what="its history" error={error} />;
  const older = data.left_out > 0 && <small>{data.left_out.toLocaleString("en")} older not shown</small>;
  return (
    <Section title="History" aside={older}>
      <VirtualList
        label="History"
        className={styles.history}
        items={data.facts.toReversed()}
        keyOf={(fact) => fact.fact_id}
        rowHeight={56}
      >
        {(fact) => (
          <Link
            href={`/memory/${fact.fact_id}`}
            replace
            className={styles.version}
            aria-current={fact.fact_id === factId}
          >
            <i style={{ color: agentColor(fact.actor) }} data-stands={!fate(fact)} />
            <span>{fact.value}</span>
            <small>
              <strong>{agentLabel(fact.actor)}</strong>
              <RelativeTime at={fact.stored_at} />
              {[fact.reason, validity(fact)].filter(Boolean).join(" · ")}
            </small>
            {fate(fact) && <Badge>{fate(fact)}</Badge>}
          </Link>
        )}
      </VirtualList>
    </Section>
  );
}
