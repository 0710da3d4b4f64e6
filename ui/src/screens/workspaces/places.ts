import { CircleCheck, CircleDashed, CircleSlash, TriangleAlert } from "lucide-react";
import type { Look } from "../../components/Badge";
import type { InitStatus, WatchedFolder, WorkspaceList } from "../../generated/outputs";

/** A project, or a watched folder that is not a project's root. */
export interface Place {
  id: string;
  /** The ids that the project had before it was joined with others. */
  aliases: string[];
  name: string;
  folder?: string;
  remotes: string[];
  watched?: WatchedFolder;
}

export const STATUSES: Record<InitStatus, Look> = {
  READY: { label: "Ready", icon: CircleCheck, tone: "success" },
  READY_WITH_WARNINGS: { label: "Ready with warnings", icon: TriangleAlert, tone: "warning" },
  BLOCKED: { label: "Blocked", icon: CircleSlash, tone: "danger" },
};

export function lookOf({ watched }: Place): Look {
  if (watched?.status) return STATUSES[watched.status];
  return { label: watched ? "No instruction files" : "Not watched", icon: CircleDashed, tone: "plain" };
}

export function placesOf({ workspaces, watched }: WorkspaceList): Place[] {
  const projects = workspaces.map(({ workspace_id, joined, name, folders, remotes }): Place => {
    const roots = watched.filter(({ folder }) => folders.includes(folder));
    const shown = roots.find(({ status }) => status === "BLOCKED") ?? roots[0];
    return {
      id: workspace_id,
      aliases: joined,
      name,
      folder: shown?.folder ?? folders[0],
      remotes,
      watched: shown,
    };
  });
  const others = watched.filter((one) => !projects.some((project) => project.watched === one));
  const folders = others.map((one) => ({
    id: encodeURIComponent(one.folder).replaceAll("%", "~"),
    aliases: [],
    name: one.folder.replace(/.*[/\\]/, ""),
    folder: one.folder,
    remotes: [],
    watched: one,
  }));
  return [...projects, ...folders];
}
