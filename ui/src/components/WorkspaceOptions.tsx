import { useCall } from "../data/calls";
import type { Workspace } from "../generated/outputs";

/** A workspace's name, with its folder if another of `all` has the same name. */
export function distinctName({ workspace_id, name, folders }: Workspace, all: Workspace[]): string {
  const isShared = all.some((other) => other.name === name && other.workspace_id !== workspace_id);
  return isShared ? `${name} (${folders[0] ?? workspace_id})` : name;
}

/** An option for each workspace, whose value is its id. */
export function WorkspaceOptions() {
  const { workspaces = [] } = useCall("workspace_list", {}).data ?? {};
  return workspaces.map((workspace) => (
    <option key={workspace.workspace_id} value={workspace.workspace_id}>
      {distinctName(workspace, workspaces)}
    </option>
  ));
}
