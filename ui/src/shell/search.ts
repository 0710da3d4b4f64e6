// The sources that the command palette searches.

import {
  Bot,
  Braces,
  FileText,
  FolderGit2,
  Inbox,
  MessageSquare,
  Paperclip,
  Scale,
  Waypoints,
  type LucideIcon,
} from "lucide-react";
import { read } from "../data/read";
import type { HitKind, ProjectHit } from "../generated/outputs";
import { artefactName } from "../screens/artefacts/kinds";
import { MEMORY_KINDS } from "../screens/memory/looks";

export interface Hit {
  route: string;
  title: string;
  note?: string;
  /** The passage that matched, if that is not the title. */
  excerpt?: string | null;
  /** Shown in place of its source's icon. */
  icon?: LucideIcon;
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

const ROUTES: Record<HitKind, (hit: ProjectHit) => string> = {
  work: ({ id }) => `/work/${id}`,
  conversation: ({ id }) => `/now/${id}`,
  fact: ({ id }) => `/memory/${id}`,
  decision: ({ id }) => `/memory/${id}`,
  case: ({ id }) => `/memory/${id}`,
  note: ({ workspace_id }) => `/workspaces/${workspace_id ?? ""}`,
};

const ICONS: Record<HitKind, LucideIcon> = {
  work: Waypoints,
  conversation: MessageSquare,
  fact: MEMORY_KINDS.fact.icon,
  decision: MEMORY_KINDS.decision.icon,
  case: MEMORY_KINDS.case.icon,
  note: FileText,
};

/** The first source is the search that agents and `baton search` use. The others match the names of what it omits. */
const SOURCES: Source[] = [
  {
    name: "Work, conversations and memory",
    icon: Waypoints,
    find: async (query) => {
      const { hits } = await read("search_everywhere", { query, limit: 2 * limit });
      return hits.map((hit) => ({
        route: ROUTES[hit.kind](hit),
        icon: ICONS[hit.kind],
        title: hit.text || `Untitled ${hit.kind}`,
        note: [hit.kind === "note" ? hit.id : hit.kind, hit.project, hit.state].filter(Boolean).join(" · "),
        excerpt: hit.excerpt,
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
