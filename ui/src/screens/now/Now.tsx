import { Activity, FilePen, GitBranch, TriangleAlert } from "lucide-react";
import { Agent } from "../../components/Agent";
import { Badge, LookIcon } from "../../components/Badge";
import { Browser, type Row } from "../../components/Browser";
import { plural } from "../../components/format";
import { Screen } from "../../components/layout";
import { Notice, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { useCall } from "../../data/calls";
import { ALL_CURRENT } from "../../data/conversations";
import type { ConversationStatus } from "../../generated/outputs";
import { Welcome } from "../work/Welcome";
import { ConversationDetail } from "./ConversationDetail";
import { OUTCOMES, STATES, UNTITLED } from "./looks";
import styles from "./Now.module.css";
import { inOrder, isLive } from "./order";

export function Now({ id }: { id?: string }) {
  const { data, error } = useCall("conversation_statuses", ALL_CURRENT);
  const items = data && inOrder(data.conversations);
  return (
    <Screen title="Now" views={<Tally live={items?.filter(isLive) ?? []} />}>
      <Browser
        label="Conversations"
        path="/now"
        selected={id}
        pages={{ items, error, isBehind: false }}
        row={row}
        empty={<Empty />}
      >
        {(id) => (
          <ConversationDetail key={id} id={id} listed={items?.find((one) => one.conversation_id === id)} />
        )}
      </Browser>
    </Screen>
  );
}

/** How many conversations are in each state that calls for a glance. */
function Tally({ live }: { live: ConversationStatus[] }) {
  return (
    <p role="status" className={styles.tally}>
      {(["rate_limited", "waiting", "working"] as const).map((state) => {
        const count = live.filter((one) => one.state === state).length;
        const { label, ...look } = STATES[state];
        return count > 0 && <Badge key={state} {...look}>{`${String(count)} ${label.toLowerCase()}`}</Badge>;
      })}
    </p>
  );
}

function row(status: ConversationStatus): Row {
  const { project, project_id, branch, files, last_check: check, continued_by: successor } = status;
  const [shared] = status.shared_files;
  const look = isLive(status) ? STATES[status.state] : { ...STATES[status.state], tone: "plain" as const };
  return {
    id: status.conversation_id,
    group: isLive(status)
      ? { id: project_id, name: project }
      : { id: `earlier ${project_id}`, name: `Earlier in ${project}` },
    icon: <LookIcon look={look} />,
    title: status.title ?? UNTITLED,
    aside: <RelativeTime at={status.active_at} />,
    meta: (
      <>
        <Agent name={status.agent} />
        <span className={styles.state} data-tone={look.tone}>
          {successor ? `Continued in ${successor.agent}` : look.label}
        </span>
      </>
    ),
    more: (
      <>
        <small className={styles.facts}>
          {branch && (
            <span className={styles.shrinking}>
              <GitBranch size={12} />
              <bdi>{branch}</bdi>
            </span>
          )}
          {files.length > 0 && (
            <span title={files.join("\n")}>
              <FilePen size={12} />
              {plural(files.length, "file")}
            </span>
          )}
          {check && <CheckMark check={check} />}
        </small>
        {shared && (
          <small className={styles.facts} data-tone="warning">
            <span className={styles.shrinking}>
              <TriangleAlert size={12} />
              <bdi>
                Same file as {shared.with.agent}: {shared.path.split("/").at(-1)}
              </bdi>
            </span>
          </small>
        )}
      </>
    ),
  };
}

function CheckMark({ check }: { check: NonNullable<ConversationStatus["last_check"]> }) {
  const { icon: Icon, label, tone } = OUTCOMES[check.outcome];
  // A result from before the latest edit loses its colour, since it may no longer hold.
  return (
    <span title={`${check.command}${check.edited_since ? ", edited since" : ""}`}>
      <Icon size={12} data-tone={check.edited_since ? "plain" : tone} />
      {label}
    </span>
  );
}

function Empty() {
  const { data, error } = useCall("clients_list", {});
  if (!data) return <Unread what="the clients" error={error} />;
  if (!data.clients.some((client) => client.connected)) return <Welcome />;
  return (
    <Notice icon={Activity} title="No conversations yet">
      <p>
        Ask an agent for something in a project. It appears here at once, and if it is cut off, you can
        continue it in another client.
      </p>
    </Notice>
  );
}
