// The sources that the command palette searches.

import { Bot, Braces, FolderGit2, Inbox, Paperclip, Scale, Waypoints, type LucideIcon } from "lucide-react";
import { read } from "../data/calls";
import type { MemoryKind } from "../generated/outputs";
import { artefactName } from "../screens/artefacts/kinds";
import { MEMORY_KINDS } from "../screens/memory/looks";
import { UNTITLED } from "../screens/work/looks";

export interface Hit {
  route: string;
  title: string;
  note?: string;
}

interface Source {
  name: string;
  icon: LucideIcon;
  find: (query: string) => Promise<Hit[]>;
}

const limit = 5;

export function among(hits: Hit[], query: string): Hit[] {
  const words = query.toLowerCase().split(/\s+/);
  return hits.filter(({ title, note = "" }) =>
    words.every((word) => `${title} ${note}`.toLowerCase().includes(word)),
  );
}

const memory = (kind: MemoryKind): Source => ({
  name: MEMORY_KINDS[kind].name,
  icon: MEMORY_KINDS[kind].icon,
  find: async (query) => {
    const { items } = await read("memory_browse", { kind, query, limit });
    return items.map(({ id, title, text }) => ({ route: `/memory/${id}`, title, note: text }));
  },
});

const SOURCES: Source[] = [
  {
    name: "Work",
    icon: Waypoints,
    find: async (query) => {
      const list = (archived: boolean) => read("list_work", { query, limit, archived, all_workspaces: true });
      const work = (await Promise.all([list(false), list(true)])).flatMap((page) => page.work);
      return work.slice(0, limit).map(({ work_id, objective, workspace }) => ({
        route: `/work/${work_id}`,
        title: objective ?? UNTITLED,
        note: workspace,
      }));
    },
  },
  {
    name: "Review",
    icon: Inbox,
    find: async (query) => {
      const { items } = await read("review_list", { limit: 100 });
      const hits = items.map(({ review_id, title, workspace }) => ({
        route: `/review/${review_id}`,
        title,
        note: workspace,
      }));
      return among(hits, query).slice(0, limit);
    },
  },
  {
    name: "Workspaces",
    icon: FolderGit2,
    find: async (query) => {
      const { workspaces } = await read("workspace_list", {});
      const hits = workspaces.map(({ workspace_id, name }) => ({
        route: `/workspaces/${workspace_id}`,
        title: name,
      }));
      return among(hits, query).slice(0, limit);
    },
  },
  {
    name: "Saved sessions",
    icon: Braces,
    find: async (query) => {
      const { sessions } = await read("session_browse", { query, limit });
      return sessions.map(({ id, session_id, agent }) => ({
        route: `/work/${id}`,
        title: session_id,
        note: agent,
      }));
    },
  },
  {
    name: "Artefacts",
    icon: Paperclip,
    find: async (query) => {
      const { artefacts } = await read("artefact_list", { top_k: 500, token_budget: 200_000 });
      const hits = artefacts.map((artefact) => ({
        route: `/artefacts/${artefact.artefact_id}`,
        title: artefactName(artefact),
        note: artefact.mime_type,
      }));
      return among(hits, query).slice(0, limit);
    },
  },
  memory("fact"),
  memory("decision"),
  memory("case"),
  {
    name: "Constraints",
    icon: Scale,
    find: async (query) => {
      const { workspaces } = await read("workspace_list", {});
      const rulesOf = (workspace: string) => read("get_constraints", { workspace });
      const lists = await Promise.all(["global", ...workspaces.map((one) => one.workspace_id)].map(rulesOf));
      const rules = lists.flatMap((list) => list.constraints);
      return among(
        rules.map(({ assertion }) => ({ route: "/memory/constraints", title: assertion })),
        query,
      ).slice(0, 1);
    },
  },
  {
    name: "Agents",
    icon: Bot,
    find: async (query) => {
      const { agents } = await read("agent_list", {});
      return among(
        agents.map(({ name }) => ({ route: "/settings/agents", title: name })),
        query,
      ).slice(0, 1);
    },
  },
];

/** Searches every source. If one fails, the others' results are still returned. */
export async function search(query: string) {
  let failure: Error | undefined;
  const ask = async ({ find, ...source }: Source) => {
    const hits = await find(query).catch((error: unknown) => void (failure = error as Error));
    return { ...source, hits: hits ?? [] };
  };
  const groups = query ? await Promise.all(SOURCES.map(ask)) : [];
  return { groups, failure };
}
