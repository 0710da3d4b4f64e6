import { X } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Browser, type Row } from "../../components/Browser";
import { Button } from "../../components/Button";
import { Input, Segments, Select } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Notice } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { useCall, usePages } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import type { MemoryItem, MemoryItems, MemoryKind } from "../../generated/outputs";
import { Constraints } from "./Constraints";
import { MEMORY_KINDS } from "./looks";
import styles from "./Memory.module.css";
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
  const [asOf, setAsOf] = useState("");
  const workspaces = useCall("workspace_list", {}).data?.workspaces;

  // A link to an item brings up the list of its kind.
  const isConstraints = id === "constraints";
  const linked = useCall("memory_inspect", { id: id ?? "" }, { enabled: Boolean(id) && !isConstraints }).data
    ?.kind;
  if (linked && linked !== chosen) setChosen(linked);

  const choose = (view: (typeof VIEWS)[number][0]) => {
    navigate(view === "constraints" ? "/memory/constraints" : "/memory");
    if (view !== "constraints") setChosen(view);
  };
  const narrow = (set: (value: string) => void, value: string) => {
    set(value);
    if (!isConstraints) navigate("/memory", { replace: true });
  };
  // Rules are checked in one project at a time.
  const ruledIn = project || (workspaces?.[0]?.workspace_id ?? "global");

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
            aria-label="Project"
            value={isConstraints ? ruledIn : project}
            onChange={(event) => narrow(setProject, event.target.value)}
          >
            {!(isConstraints && workspaces?.[0]) && <option value="">All projects</option>}
            {workspaces?.map(({ workspace_id, name }) => (
              <option key={workspace_id} value={workspace_id}>
                {name}
              </option>
            ))}
          </Select>
          {!isConstraints && <AsOf value={asOf} onChange={(value) => narrow(setAsOf, value)} />}
        </>
      }
    >
      {isConstraints ? (
        workspaces && <Constraints workspace={ruledIn} />
      ) : (
        <Items key={chosen} id={id} kind={chosen} project={project} asOf={asOf} />
      )}
    </Screen>
  );
}

/** `value` is a local date and time as the field gives it, or empty for now. */
function AsOf({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  const [isOpen, setOpen] = useState(false);
  if (!isOpen && !value) return <Button onClick={() => setOpen(true)}>As of now</Button>;
  const close = () => {
    setOpen(false);
    onChange("");
  };
  return (
    <>
      <label className={styles.asOf}>
        <small>As of</small>
        <Input
          type="datetime-local"
          autoFocus
          value={value}
          onChange={(event) => onChange(event.target.value)}
        />
      </label>
      <Button variant="quiet" icon={X} aria-label="Back to now" onClick={close} />
    </>
  );
}

const itemsOf = (page: MemoryItems) => page.items;

function Items({
  id,
  kind,
  project,
  asOf,
}: {
  id?: string;
  kind: MemoryKind;
  project: string;
  asOf: string;
}) {
  const [typed, setTyped] = useState("");
  const query = useSettled(typed);
  const known_at = new Date(asOf).toJSON() as string | null;
  const pages = usePages(
    "memory_browse",
    { kind, query, known_at, workspace_id: project || null, limit: 50 },
    itemsOf,
  );
  const { name, icon, hint } = MEMORY_KINDS[kind];
  return (
    <Browser
      label={name}
      path="/memory"
      selected={id}
      pages={{ ...pages, isBehind: pages.isBehind || query !== typed }}
      row={row}
      search={{ label: `Search ${name.toLowerCase()}`, value: typed, onChange: setTyped }}
      empty={
        <Notice icon={icon} title={`No ${name.toLowerCase()} ${asOf ? "at that time" : "yet"}`}>
          <p>{asOf ? "Pick a later time, or go back to now." : hint}</p>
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
    meta: (
      <>
        <Agent name={item.agent} />
        {item.workspace}
        <Marks item={item} />
      </>
    ),
  };
}
