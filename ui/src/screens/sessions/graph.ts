// Lays a history out in lanes, newest first, as a commit graph is.

import type { Checkpoint, HandoffSummary } from "../../generated/outputs";

export interface Stop {
  id: string;
  event: Checkpoint | HandoffSummary;
  lane: number;
  /** The lanes that end here, from above. Several make a fork. */
  above: number[];
  /** The lanes that start here, towards what it supersedes. Several make a merge. */
  below: number[];
  /** The lanes that go by. */
  passing: number[];
}

export function layOut(checkpoints: Checkpoint[], handoffs: HandoffSummary[]): Stop[] {
  // The checkpoint that each lane leads down to, if it is in use.
  const lanes: (string | undefined)[] = [];
  const where = (test: (awaited: string | undefined) => boolean) =>
    lanes.flatMap((awaited, lane) => (test(awaited) ? [lane] : []));
  const free = () => where((awaited) => !awaited)[0] ?? lanes.length;

  const stops: Stop[] = [];
  const waiting = [...handoffs];
  const known = new Set(checkpoints.map(({ checkpoint_id }) => checkpoint_id));
  for (const [index, checkpoint] of checkpoints.entries()) {
    const id = checkpoint.checkpoint_id;
    const above = where((awaited) => awaited === id);
    const lane = above[0] ?? free();

    // A handoff sits on the way into the last checkpoint that was written before it.
    while (waiting[0] && Date.parse(waiting[0].created_at) >= Date.parse(checkpoint.created_at)) {
      const event = waiting.shift() as HandoffSummary;
      stops.push({ id: event.handoff_id, event, lane, above: [], below: [lane], passing: where(Boolean) });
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
    stops.push({ id, event: checkpoint, lane, above, below, passing });
  }
  return stops;
}
