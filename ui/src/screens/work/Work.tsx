import { Archive, Braces } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Badge, LookBadge, LookIcon } from "../../components/Badge";
import { Browser, type Row } from "../../components/Browser";
import { Segments } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Notice } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { usePages } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import type { SavedSession, SavedSessions, WorkList, WorkSummary } from "../../generated/outputs";
import { Log } from "./Log";
import { FORKED, STATUSES, UNTITLED } from "./looks";
import { SavedDetail } from "./SavedDetail";
import { Welcome } from "./Welcome";
import { WorkDetail } from "./WorkDetail";

const VIEWS = [
  ["work", "Items"],
  ["archived", "Archived"],
  ["log", "Log"],
  ["saved", "Saved sessions"],
] as const;
type View = (typeof VIEWS)[number][0];

export function Work({ id }: { id?: string }) {
  const [chosen, setChosen] = useState<Exclude<View, "log">>("work");
  const view = viewOf(id, chosen);
  // Remember the list that a linked item belongs to, so that going back from the item shows that list.
  const [linked, setLinked] = useState<string>();
  if (id !== linked) {
    setLinked(id);
    if (view !== "log") setChosen(view);
  }
  const choose = (next: View) => {
    navigate(next === "log" ? "/work/log" : "/work");
    if (next !== "log") setChosen(next);
  };
  return (
    <Screen title="Work" views={<Segments label="Show" options={VIEWS} value={view} onChange={choose} />}>
      {view === "log" ? (
        <Log />
      ) : view === "saved" ? (
        <Saved id={id} />
      ) : (
        <WorkItems key={view} id={id} archived={view === "archived"} />
      )}
    </Screen>
  );
}

/** The view that the route's `id` belongs to or, if there is none, the one that the person chose. */
function viewOf(id: string | undefined, chosen: View): View {
  if (!id) return chosen;
  if (id === "log") return "log";
  if (id.startsWith("ses_")) return "saved";
  return chosen === "archived" ? chosen : "work";
}

const workOf = (page: WorkList) => page.work;

function WorkItems({ id, archived }: { id?: string; archived: boolean }) {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed);
  const pages = usePages("list_work", { all_workspaces: true, archived, query, limit: 60 }, workOf);
  const noneArchived = (
    <Notice icon={Archive} title="No archived work">
      <p>Archive work that you no longer want agents to pick up. Its next checkpoint brings it back.</p>
    </Notice>
  );
  return (
    <Browser
      label="Work"
      path="/work"
      selected={id}
      pages={{
        ...pages,
        items: pages.items && byProject(pages.items),
        isBehind: pages.isBehind || query !== typed,
      }}
      row={workRow}
      search={{ label: "Filter work", value: typed, onChange: setTyped }}
      empty={archived ? noneArchived : <Welcome />}
    >
      {(id) => <WorkDetail key={id} id={id} />}
    </Browser>
  );
}

/**
 * Groups work items by project id, since two projects may share a name. The project with the newest work stays first.
 */
function byProject(work: WorkSummary[]): WorkSummary[] {
  const projects = new Set(work.map((item) => item.workspace_id));
  return [...projects].flatMap((project) => work.filter((item) => item.workspace_id === project));
}

function workRow(work: WorkSummary): Row {
  return {
    id: work.work_id,
    group: { id: work.workspace_id ?? "global", name: work.workspace },
    icon: <LookIcon look={STATUSES[work.status]} />,
    title: work.objective ?? UNTITLED,
    aside: <RelativeTime at={work.updated_at} />,
    text: work.next_step,
    meta: (
      <>
        <Agent name={work.agent} />
        {work.forked ? <LookBadge look={FORKED} /> : STATUSES[work.status].label}
      </>
    ),
  };
}

const sessionsOf = (page: SavedSessions) => page.sessions;

function Saved({ id }: { id?: string }) {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed);
  const pages = usePages("session_browse", { query, limit: 60 }, sessionsOf);
  return (
    <Browser
      label="Saved sessions"
      path="/work"
      selected={id}
      pages={{ ...pages, isBehind: pages.isBehind || query !== typed }}
      row={savedRow}
      search={{ label: "Filter sessions", value: typed, onChange: setTyped }}
      empty={
        <Notice icon={Braces} title="No saved sessions">
          <p>
            An agent keeps its private working state with <code>save_session</code>. Each one appears here,
            with its earlier versions.
          </p>
        </Notice>
      }
    >
      {(id) => <SavedDetail key={id} id={id} />}
    </Browser>
  );
}

function savedRow(session: SavedSession): Row {
  return {
    id: session.id,
    icon: <Braces size={15} />,
    title: session.session_id,
    project: session.workspace,
    aside: <RelativeTime at={session.updated_at} />,
    meta: (
      <>
        <Agent name={session.agent} />
        {session.archived && <Badge>Archived</Badge>}
      </>
    ),
  };
}
