import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Browser, type Row } from "../../components/Browser";
import { Input, Segments, Select } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Notice } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { WorkspaceOptions } from "../../components/WorkspaceOptions";
import { useCall, usePages } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import type { MemoryItem, MemoryItems, MemoryKind } from "../../generated/outputs";
import { Constraints } from "../constraints/Constraints";
import { MEMORY_KINDS } from "./looks";
import { Marks, MemoryDetail } from "./MemoryDetail";

const VIEWS = [
  ["fact", "Facts"],
  ["decision", "Decisions"],
  ["case", "Cases"],
  ["constraints", "Constraints"],
] as const;

export function Memory({ id }: { id?: string }) {
  const [chosen, setChosen] = useState<MemoryKind>("fact");
  const [project, setProject] = useState("");
  const [moment, setMoment] = useState<Moment>({ clock: "now", time: "" });

  // If the route names an item, look up its kind so as to show the list that it belongs to.
  const isConstraints = id === "constraints";
  const linked = useCall("memory_inspect", { id: id ?? "" }, { enabled: Boolean(id) && !isConstraints }).data
    ?.kind;
  if (linked && linked !== chosen) setChosen(linked);

  const choose = (view: (typeof VIEWS)[number][0]) => {
    navigate(view === "constraints" ? "/memory/constraints" : "/memory");
    if (view !== "constraints") setChosen(view);
  };
  const narrow = <T,>(set: (value: T) => void, value: T) => {
    set(value);
    if (!isConstraints) navigate("/memory", { replace: true });
  };

  return (
    <Screen
      title="Memory"
      views={
        <Segments
          label="Show"
          options={VIEWS}
          value={isConstraints ? "constraints" : chosen}
          onChange={choose}
        />
      }
      tools={
        <>
          <Select
            aria-label="Workspace"
            value={project}
            onChange={(event) => narrow(setProject, event.target.value)}
          >
            <option value="">All workspaces</option>
            <WorkspaceOptions />
          </Select>
          {!isConstraints && <AsOf moment={moment} onChange={(next) => narrow(setMoment, next)} />}
        </>
      }
    >
      {isConstraints ? (
        <Constraints workspace={project} onWorkspace={setProject} />
      ) : (
        <Items key={chosen} id={id} kind={chosen} project={project} moment={moment} />
      )}
    </Screen>
  );
}

interface Moment {
  /**
   * Which facts to show: the current ones, those that Baton knew at `time` (`known_at`), or those that were true then
   * (`as_of`).
   */
  clock: "now" | "known_at" | "as_of";
  /** A local date and time, as the input field gives it. */
  time: string;
}

function AsOf({ moment, onChange }: { moment: Moment; onChange: (moment: Moment) => void }) {
  function setClock(clock: Moment["clock"]) {
    const now = new Date();
    const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
    onChange({ clock, time: moment.time || local.toISOString().slice(0, 16) });
  }
  return (
    <>
      <Select
        aria-label="As of"
        value={moment.clock}
        onChange={(event) => setClock(event.target.value as Moment["clock"])}
      >
        <option value="now">As of now</option>
        <option value="known_at">As known on</option>
        <option value="as_of">As true on</option>
      </Select>
      {moment.clock !== "now" && (
        <Input
          type="datetime-local"
          aria-label="Time"
          value={moment.time}
          onChange={(event) => onChange({ ...moment, time: event.target.value })}
        />
      )}
    </>
  );
}

const itemsOf = (page: MemoryItems) => page.items;

function Items({
  id,
  kind,
  project,
  moment,
}: {
  id?: string;
  kind: MemoryKind;
  project: string;
  moment: Moment;
}) {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed);
  // The time is null until the input field holds a complete date.
  const asOf = moment.clock === "now" ? undefined : { [moment.clock]: new Date(moment.time).toJSON() };
  const pages = usePages(
    "memory_browse",
    { kind, query, ...asOf, workspace_id: project || null, limit: 50 },
    itemsOf,
  );
  const { name, icon, hint } = MEMORY_KINDS[kind];
  function search(text: string) {
    setTyped(text);
    navigate("/memory", { replace: true });
  }
  return (
    <Browser
      label={name}
      path="/memory"
      selected={id}
      pages={{ ...pages, isBehind: pages.isBehind || query !== typed }}
      row={row}
      search={{ label: `Search ${name.toLowerCase()}`, value: typed, onChange: search }}
      empty={
        <Notice icon={icon} title={`No ${name.toLowerCase()} ${asOf ? "at that time" : "yet"}`}>
          <p>{asOf ? "Pick another time, or go back to now." : hint}</p>
        </Notice>
      }
    >
      {(id) => <MemoryDetail key={id} id={id} />}
    </Browser>
  );
}

function row(item: MemoryItem): Row {
  const Icon = MEMORY_KINDS[item.kind].icon;
  return {
    id: item.id,
    icon: <Icon size={15} />,
    title: item.title,
    aside: <RelativeTime at={item.stored_at} />,
    text: item.text,
    project: item.workspace,
    meta: (
      <>
        <Agent name={item.agent} />
        <Marks item={item} />
      </>
    ),
  };
}
