import { Archive, ArrowUpRight, Braces, Clock, Folder, Trash2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { EraseDialog } from "../../components/EraseDialog";
import { SearchField, Select } from "../../components/fields";
import { plural } from "../../components/format";
import { JsonTree } from "../../components/JsonTree";
import { Detail, Meta, Toolbar } from "../../components/layout";
import { MoreMenu } from "../../components/Menu";
import { Callout, Notice, Unread } from "../../components/Notice";
import { RelativeTime, shortTime } from "../../components/RelativeTime";
import { isGone, useCall } from "../../data/calls";
import { useSettled } from "../../data/useSettled";

export function SavedDetail({ id }: { id: string }) {
  const [version, setVersion] = useState("");
  const [typed, setTyped] = useState("");
  const [isErasing, setErasing] = useState(false);
  const search = useSettled(typed);
  const { data, error } = useCall("session_inspect", { id, version_id: version || null }, { steady: true });
  if (!data || isGone(error)) return <Unread what="this session" error={error} />;
  const { session, versions, state } = data;
  const { work_id } = session;

  return (
    <Detail
      title={session.session_id}
      actions={
        <>
          {work_id && (
            <Button icon={ArrowUpRight} onClick={() => navigate(`/work/${work_id}`)}>
              Open its work
            </Button>
          )}
          <MoreMenu
            choices={[{ label: "Erase…", icon: Trash2, danger: true, onChoose: () => setErasing(true) }]}
          />
        </>
      }
      meta={
        <>
          <Agent name={session.agent} />
          <Meta icon={Folder}>{session.workspace}</Meta>
          <Meta icon={Clock}>
            <RelativeTime at={session.updated_at} />
          </Meta>
          {session.expires_at && (
            <Meta>
              Expires <RelativeTime at={session.expires_at} />
            </Meta>
          )}
          {session.contested && <Badge tone="warning">Contested</Badge>}
        </>
      }
    >
      {session.archived && <Callout icon={Archive}>Archived. {session.archive_reason}</Callout>}
      {versions.length === 0 ? (
        <Notice icon={Braces} title="No saved state">
          <p>This session holds only checkpoints, which are shown with its work.</p>
        </Notice>
      ) : (
        <>
          <Toolbar>
            <SearchField label="Search the state" value={typed} onChange={setTyped} />
            <Select aria-label="Version" value={version} onChange={(event) => setVersion(event.target.value)}>
              {versions.map(({ version_id, saved_at, total_tokens }, index) => (
                <option key={version_id} value={index === 0 ? "" : version_id}>
                  {index === 0 ? "Latest" : shortTime(saved_at)} · {plural(total_tokens, "token")}
                </option>
              ))}
            </Select>
          </Toolbar>
          <JsonTree label="State" value={state} search={search} />
        </>
      )}
      {isErasing && (
        <EraseDialog
          noun="session"
          name={session.session_id}
          target={{ id }}
          then="/work"
          onClose={() => setErasing(false)}
        />
      )}
    </Detail>
  );
}
