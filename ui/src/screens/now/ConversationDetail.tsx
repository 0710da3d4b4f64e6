import { Clock, Folder, GitBranch, Laptop, MessageCircleOff, Waypoints } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { Agent } from "../../components/Agent";
import { Badge, LookBadge } from "../../components/Badge";
import { CopyButton } from "../../components/Button";
import { Segments } from "../../components/fields";
import { Detail, Meta } from "../../components/layout";
import { Notice, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { useCall } from "../../data/calls";
import type { ConversationStatus } from "../../generated/outputs";
import { Callouts } from "./Callouts";
import { ContinueButton, useContinuing } from "./Continue";
import { OUTCOMES, STATES, UNTITLED } from "./looks";
import styles from "./Now.module.css";
import { Trace } from "./Trace";

const PANELS = [
  ["trace", "Trace"],
  ["brief", "Brief for a successor"],
] as const;
const FILES_SHOWN = 6;

/** `listed` is the conversation's row in the list. One that a link leads to may be too old to have a row. */
export function ConversationDetail({ id, listed }: { id: string; listed?: ConversationStatus }) {
  const { data, error } = useCall("conversation_statuses", { conversation_ids: [id] }, { enabled: !listed });
  const status = listed ?? data?.conversations.find((one) => one.conversation_id === id);
  if (status) return <Found status={status} />;
  if (!data) return <Unread what="this conversation" error={error} />;
  return (
    <Notice icon={MessageCircleOff} title="This conversation is gone">
      <p>It was erased, or it has expired.</p>
    </Notice>
  );
}

function Found({ status }: { status: ConversationStatus }) {
  const { conversation_id: id, agent, project, folder, branch, device, work_id } = status;
  const [panel, setPanel] = useState<(typeof PANELS)[number][0]>("trace");
  const continuing = useContinuing(status);
  const brief = useCall("conversation_brief", { conversation_id: id }, { enabled: panel === "brief" });
  return (
    <Detail
      title={status.title ?? UNTITLED}
      actions={<ContinueButton status={status} onChoose={continuing.start} />}
      meta={
        <>
          <LookBadge look={STATES[status.state]} />
          <Agent name={agent} />
          <Meta icon={Folder}>
            <span title={folder}>{project}</span>
          </Meta>
          {branch && <Meta icon={GitBranch}>{branch}</Meta>}
          {device && <Meta icon={Laptop}>{device}</Meta>}
          <Meta icon={Clock}>
            <RelativeTime at={status.active_at} />
          </Meta>
          {work_id && (
            <Link href={`/work/${work_id}`} className={styles.link}>
              <Meta icon={Waypoints}>Its work item</Meta>
            </Link>
          )}
        </>
      }
    >
      <Callouts status={status} continuing={continuing} />
      <Summary status={status} />
      <div className={styles.panels}>
        <Segments label="Show" options={PANELS} value={panel} onChange={setPanel} />
        {panel === "brief" && brief.data && <CopyButton text={brief.data.for_pasting} />}
      </div>
      {panel === "trace" ? (
        <Trace conversationId={id} />
      ) : brief.data ? (
        <pre role="document" aria-label="Brief" className={styles.brief}>
          {brief.data.brief}
        </pre>
      ) : (
        <Unread what="the brief" error={brief.error} />
      )}
    </Detail>
  );
}

function Summary({ status: { files, shared_files, last_check: check } }: { status: ConversationStatus }) {
  const [showsAll, setShowsAll] = useState(false);
  if (files.length === 0 && !check) return null;
  const shown = showsAll ? files : files.slice(0, FILES_SHOWN);
  return (
    <dl className={styles.summary}>
      <dt>Files</dt>
      <dd>
        {files.length === 0 && <small>None edited</small>}
        {shown.map((file) => (
          <code
            key={file}
            className={styles.file}
            data-tone={shared_files.some(({ path }) => path === file) ? "warning" : "plain"}
          >
            {file}
          </code>
        ))}
        {shown.length < files.length && (
          <button type="button" className={styles.link} onClick={() => setShowsAll(true)}>
            {files.length - shown.length} more
          </button>
        )}
      </dd>
      <dt>Last check</dt>
      <dd>
        {check ? (
          <>
            <code>{check.command}</code>
            <LookBadge look={OUTCOMES[check.outcome]} />
            {check.edited_since && <Badge>Edited since</Badge>}
          </>
        ) : (
          <small>None run</small>
        )}
      </dd>
    </dl>
  );
}
