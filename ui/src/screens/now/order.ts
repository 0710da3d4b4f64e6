import type { ConversationStatus } from "../../generated/outputs";

/** Whether a conversation is under way, or was cut off and has not been continued. */
export const isLive = ({ state, needs_successor }: ConversationStatus) =>
  state === "working" || state === "waiting" || needs_successor;

const newest =
  (time: (one: ConversationStatus) => string) => (a: ConversationStatus, b: ConversationStatus) =>
    Date.parse(time(b)) - Date.parse(time(a)) || a.conversation_id.localeCompare(b.conversation_id);

/**
 * The live conversations by project, and then the earlier ones by project. The live ones are not ordered by their
 * latest activity, or they would change places under the pointer.
 */
export function inOrder(all: ConversationStatus[]): ConversationStatus[] {
  const live = all
    .filter(isLive)
    .sort(newest((one) => one.began_at ?? one.active_at))
    .sort((a, b) => a.project.localeCompare(b.project));
  const earlier = all.filter((one) => !isLive(one)).sort(newest((one) => one.active_at));
  return [...byProject(live), ...byProject(earlier)];
}

function byProject(statuses: ConversationStatus[]): ConversationStatus[] {
  const projects = new Set(statuses.map((one) => one.project_id));
  return [...projects].flatMap((project) => statuses.filter((one) => one.project_id === project));
}
