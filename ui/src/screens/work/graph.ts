// Lays a history out in lanes, newest first, as a commit graph is.

import type { Checkpoint } from "../../generated/outputs";
import type { Aside } from "./asides";

export interface Stop {
  id: string;
  event: { kind: "checkpoint"; checkpoint: Checkpoint } | Aside;
  lane: number;
  /** The lanes that come from above and end at this checkpoint. Several mean that the work forked here. */
  above: number[];
  /** The lanes that start here and lead down to the checkpoints that this one supersedes. Several mean a merge. */
  below: number[];
  /** The lanes that pass this row without touching it. */
  passing: number[];
}

/** `asides` are newest first. Those older than every checkpoint are shown only if no older checkpoint waits to load. */
export function layOut(checkpoints: Checkpoint[], asides: Aside[], hasOlder: boolean): Stop[] {
  // For each lane, the id of the checkpoint that it leads down to, or undefined if the lane is free.
  const lanes: (string | undefined)[] = [];
  const where = (test: (awaited: string | undefined) => boolean) =>
    lanes.flatMap((awaited, lane) => (test(awaited) ? [lane] : []));
  const free = () => where((awaited) => !awaited)[0] ?? lanes.length;

  const stops: Stop[] = [];
  const waiting = [...asides];
  const known = new Set(checkpoints.map(({ checkpoint_id }) => checkpoint_id));
  for (const [index, checkpoint] of checkpoints.entries()) {
    const id = checkpoint.checkpoint_id;
    const above = where((awaited) => awaited === id);
    const lane = above[0] ?? free();

    // Draw each aside just above the last checkpoint that was written before it.
    while (waiting[0] && Date.parse(waiting[0].at) >= Date.parse(checkpoint.created_at)) {
      const event = waiting.shift() as Aside;
      stops.push({ id: event.id, event, lane, above: [], below: [lane], passing: where(Boolean) });
      lanes[lane] = id;
      if (!above.includes(lane)) above.push(lane);
    }

    for (const ended of above) lanes[ended] = undefined;
    const passing = where(Boolean);
    const isOldest = index === checkpoints.length - 1;
    const parents = checkpoint.supersedes.filter((parent) => known.has(parent) || isOldest);
    const below = parents.map((parent, order) => {
      const next = order === 0 ? lane : free();
      lanes[next] = parent;
      return next;
    });
    stops.push({ id, event: { kind: "checkpoint", checkpoint }, lane, above, below, passing });
  }
  const unlinked = (event: Aside) => ({ id: event.id, event, lane: 0, above: [], below: [], passing: [] });
  return hasOlder ? stops : [...stops, ...waiting.map(unlinked)];
}
