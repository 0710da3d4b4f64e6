import { useCall } from "../data/calls";

/** An option for each workspace, whose value is its id. Two that share a name are told apart by their folders. */
export function WorkspaceOptions() {
  const { workspaces = [] } = useCall("workspace_list", {}).data ?? {};
  return workspaces.map(({ workspace_id, name, folders }) => {
    const isShared = workspaces.some((other) => other.name === name && other.workspace_id !== workspace_id);
    return (
      <option key={workspace_id} value={workspace_id}>
        {isShared ? `${name} (${folders[0] ?? workspace_id})` : name}
      </option>
    );
  });
}
