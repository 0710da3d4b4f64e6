import { CalendarDays } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { Agent } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Button, CopyButton } from "../../components/Button";
import { Select } from "../../components/fields";
import { plural, sentenceCase } from "../../components/format";
import { Card, CardRow, Detail, Section, Toolbar } from "../../components/layout";
import { Notice, Unread } from "../../components/Notice";
import { WorkspaceOptions } from "../../components/WorkspaceOptions";
import { useCall } from "../../data/calls";
import type { ActivityEntry, CheckRun } from "../../generated/outputs";
import styles from "./Log.module.css";

const PERIODS = { today: "Today", yesterday: "Since yesterday", "7d": "Last 7 days", "30d": "Last 30 days" };
const FIRST_ENTRIES = 100;
/** The most entries that `list_activity` gives. */
const MOST_ENTRIES = 500;
/** How many items of an entry's lists are shown. The rest are counted. */
const LISTED = 3;

const dayName = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeZone: "UTC" });

/** What each conversation and work item did, day by day, as `baton log` gives it. */
export function Log() {
  const [since, setSince] = useState("7d");
  const [workspace, setWorkspace] = useState("");
  const [limit, setLimit] = useState(FIRST_ENTRIES);
  const scope = workspace ? { workspace } : { all_workspaces: true };
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const input = { ...scope, since, time_zone, limit, markdown: true };
  const { data, error, isPlaceholderData } = useCall("list_activity", input, { steady: true });
  const days = [...new Set(data?.entries.map(({ day }) => day))];
  const older = data?.left_out
    ? `About ${plural(data.left_out, "older entry is", "older entries are")} left out.`
    : "";

  return (
    <Detail
      title="Log"
      actions={
        data?.markdown &&
        !isPlaceholderData && (
          <CopyButton label="Copy as Markdown" text={[data.markdown, older].filter(Boolean).join("\n\n")} />
        )
      }
    >
      <Toolbar>
        <Select aria-label="Period" value={since} onChange={(event) => setSince(event.target.value)}>
          {Object.entries(PERIODS).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </Select>
        <Select
          aria-label="Workspace"
          value={workspace}
          onChange={(event) => setWorkspace(event.target.value)}
        >
          <option value="">All workspaces</option>
          <WorkspaceOptions />
        </Select>
        <small>{data?.notice}</small>
      </Toolbar>
      {!data && <Unread what="the log" error={error} />}
      {data?.entries.length === 0 && (
        <Notice icon={CalendarDays} title="Nothing in this period">
          <p>Each conversation and work item appears here on the days when it did something.</p>
        </Notice>
      )}
      {days.map((day) => {
        const title = dayName.format(new Date(day));
        return (
          <Section key={day} title={title}>
            <Card label={title}>
              {data?.entries.map((entry) => entry.day === day && <Entry key={entry.id} entry={entry} />)}
            </Card>
          </Section>
        );
      })}
      {older && (
        <Toolbar>
          <small>{older}</small>
          {limit < MOST_ENTRIES && <Button onClick={() => setLimit(MOST_ENTRIES)}>Show more</Button>}
        </Toolbar>
      )}
    </Detail>
  );
}

function Entry({ entry }: { entry: ActivityEntry }) {
  const commits = entry.commits.map(({ id, subject }) =>
    [id?.slice(0, 7), subject].filter(Boolean).join(" "),
  );
  const facts = Object.entries({
    Edited: entry.files_edited > 0 ? [plural(entry.files_edited, "file")] : [],
    "Reported done": entry.done,
    Commits: commits,
    Checks: entry.checks.map(check).reverse(),
    Left: entry.left,
  }).filter(([, items]) => items.length > 0);
  return (
    <CardRow
      title={
        <div className={styles.entry}>
          <Link href={`/${entry.kind === "work" ? "work" : "now"}/${entry.id}`}>
            <strong>{listed(entry.asked) || `Untitled ${entry.kind}`}</strong>
          </Link>
          <Badge>{sentenceCase(entry.state)}</Badge>
          <small>
            <Agent name={entry.agent} />
            <span>{entry.project}</span>
            <span>{sentenceCase(entry.kind)}</span>
          </small>
          <dl>
            {facts.map(([name, items]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{listed(items)}</dd>
              </div>
            ))}
          </dl>
        </div>
      }
    />
  );
}

function listed(items: string[]): string {
  const more = items.length > LISTED ? [`and ${String(items.length - LISTED)} more`] : [];
  return [...items.slice(0, LISTED), ...more].join("; ");
}

function check({ command, outcome, edited_since }: CheckRun): string {
  const result = outcome === "passed" || outcome === "failed" ? outcome : "outcome unknown";
  return `${command}: ${result}${edited_since ? ", edited since" : ""}`;
}
