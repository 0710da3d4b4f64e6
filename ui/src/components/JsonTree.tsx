import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { ExactNumber, isObject } from "../host/json";
import { plural } from "./format";
import styles from "./Viewer.module.css";
import { VirtualList } from "./VirtualList";

const OPEN_DEPTH = 2;

interface Node {
  path: string;
  depth: number;
  name: string;
  value: unknown;
  /** Whether the node is expanded. Undefined if it has no children. */
  isOpen?: boolean;
}

const entries = (value: unknown): [string, unknown][] =>
  isObject(value) || Array.isArray(value) ? Object.entries(value) : [];

function size(value: unknown): string {
  const count = entries(value).length;
  return Array.isArray(value) ? `[${plural(count, "item")}]` : `{${plural(count, "field")}}`;
}

function leaf(value: unknown): string {
  if (typeof value === "string" && value) return value;
  // An old web view cannot keep a number's digits, and has no `rawJSON` either.
  const mayBeRounded = Number.isInteger(value) && !Number.isSafeInteger(value) && !("rawJSON" in JSON);
  return JSON.stringify(value) + (mayBeRounded ? " (rounded)" : "");
}

/** The tree's visible rows: the children of expanded nodes or, during a search, the matches and their ancestors. */
function flatten(root: unknown, toggled: ReadonlySet<string>, search: string): Node[] {
  const nodes: Node[] = [];
  const visit = (name: string, value: unknown, parent: string, depth: number, wanted: string) => {
    const path = `${parent}/${encodeURIComponent(name)}`;
    const children = entries(value);
    const own = children.length > 0 ? name : `${name} ${String(value)}`;
    const below = own.toLowerCase().includes(wanted) ? "" : wanted;
    const isOpen = below !== "" || depth < OPEN_DEPTH !== toggled.has(path);
    const length = nodes.push({ path, depth, name, value, isOpen: children.length > 0 ? isOpen : undefined });
    if (isOpen) for (const child of children) visit(...child, path, depth + 1, below);
    if (below !== "" && nodes.length === length) nodes.pop();
  };
  const top = entries(root);
  for (const child of top.length > 0 ? top : [["value", root] as [string, unknown]]) {
    visit(...child, "", 0, search.trim().toLowerCase());
  }
  return nodes;
}

export function JsonTree({ label, value, search }: { label: string; value: unknown; search: string }) {
  const [toggled, setToggled] = useState<ReadonlySet<string>>(new Set());
  const nodes = useMemo(() => flatten(value, toggled, search), [value, toggled, search]);
  const toggle = (path: string) => {
    const next = new Set(toggled);
    if (!next.delete(path)) next.add(path);
    setToggled(next);
  };

  if (nodes.length === 0) return <small>No name or value holds “{search}”.</small>;
  return (
    <VirtualList
      label={label}
      className={styles.viewer}
      items={nodes}
      keyOf={({ path }) => path}
      rowHeight={22}
    >
      {({ path, depth, name, value, isOpen }) => (
        <div className={styles.node} style={{ paddingLeft: depth * 16 }}>
          {isOpen === undefined ? (
            <span data-type={value instanceof ExactNumber ? "number" : typeof value}>
              <b>{name}</b> {leaf(value)}
            </span>
          ) : (
            <button aria-expanded={isOpen} onClick={() => toggle(path)}>
              <ChevronRight size={12} />
              <b>{name}</b>
              <i>{size(value)}</i>
            </button>
          )}
        </div>
      )}
    </VirtualList>
  );
}
