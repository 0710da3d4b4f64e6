import { skipToken, useQuery } from "@tanstack/react-query";
import { Inbox, Undo2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent, agentLabel } from "../../components/Agent";
import { LookIcon } from "../../components/Badge";
import { Browser, type Row } from "../../components/Browser";
import { Button } from "../../components/Button";
import { Segments } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Notice } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { toast } from "../../components/toast";
import { useKeys } from "../../components/useKeys";
import { useAction, usePages } from "../../data/calls";
import { queryClient } from "../../data/live";
import type { ReviewItem, ReviewList } from "../../generated/outputs";
import { host } from "../../host";
import { doneOf, isAboutFile, KINDS, nameOf } from "./kinds";
import { ReviewDetail, type Decision } from "./ReviewDetail";

const itemsOf = (page: ReviewList) => page.items;
const useQueue = (decided = false) => usePages("review_list", { limit: 50, decided }, itemsOf);

const VIEWS = [
  [false, "Waiting"],
  [true, "Decided"],
] as const;

/**
 * The cache key for the ids of the items decided in this window, latest last. They are cached so that undo still works
 * after visiting another screen.
 */
const SETTLED = ["settled"];
const setSettled = (change: (ids: string[]) => string[]) =>
  void queryClient.setQueryData<string[]>(SETTLED, (ids = []) => change(ids));

export function ReviewCount() {
  const { first } = useQueue();
  const count = first ? first.items.length + first.left_out : 0;
  return count > 99 ? "99+" : count || null;
}

export function Review({ id }: { id?: string }) {
  const [showsDecided, setShowsDecided] = useState(false);
  const queue = useQueue(showsDecided);
  // True from a decision until the item that takes its place has been on screen long enough to be noticed.
  const [hasJustDecided, setJustDecided] = useState(false);
  const act = useAction();
  const settled = useQuery<string[]>({ queryKey: SETTLED, queryFn: skipToken }).data ?? [];
  // Items just decided are hidden at once, without waiting for the list to reload.
  const [hidden, setHidden] = useState({ from: queue.items, ids: [] as string[] });
  const hiddenIds = hidden.from === queue.items ? hidden.ids : [];
  const items = queue.items?.filter(({ review_id }) => !hiddenIds.includes(review_id));

  async function resolve(shown: ReviewItem, decision: Decision) {
    const { review_id } = shown;
    const decided = await host.call("review_resolve", { review_id, ...decision });
    const position = items?.findIndex((item) => item.review_id === review_id) ?? -1;
    const next = items?.[position + 1] ?? items?.[position - 1];
    const canUndo = decided.outcome?.can_undo;
    if (canUndo) setSettled((ids) => [...ids, review_id]);
    setHidden({ from: queue.items, ids: [...hiddenIds, review_id] });
    setJustDecided(true);
    navigate(next ? `/review/${next.review_id}` : "/review", { replace: true });
    const kept = decided.sides.find((side) => side.record_id === decided.outcome?.kept);
    const whose = kept && decided.sides.length > 1 ? `, as ${agentLabel(kept.agent)} had it` : "";
    toast(`${doneOf(shown.kind, decision.action)}: ${nameOf(shown)}${whose}`, {
      undo: canUndo ? () => undo(review_id) : undefined,
    });
  }

  function undo(review_id: string) {
    act(async () => {
      // Drop the item from the undo list first, so that a decision that cannot be undone does not block undoing earlier
      // ones.
      setSettled((ids) => ids.filter((other) => other !== review_id));
      const reopened = await host.call("review_undo", { review_id });
      setHidden({ from: undefined, ids: [] });
      setShowsDecided(false);
      setJustDecided(false);
      navigate(`/review/${review_id}`);
      toast(`Open again: ${nameOf(reopened)}`);
    });
  }

  function show(decided: boolean) {
    setShowsDecided(decided);
    navigate("/review");
  }

  const last = settled.at(-1);
  const undoLast = last ? () => undo(last) : undefined;
  useKeys({ u: undoLast });

  return (
    <Screen
      title="Review"
      views={<Segments label="Show" options={VIEWS} value={showsDecided} onChange={show} />}
      tools={
        undoLast && (
          <Button variant="quiet" icon={Undo2} shortcut="U" onClick={undoLast}>
            Undo last
          </Button>
        )
      }
    >
      <Browser
        label="Review items"
        path="/review"
        selected={id}
        pages={{ ...queue, items }}
        row={row}
        empty={showsDecided ? <Notice icon={Inbox} title="Nothing has been decided" /> : <AllClear />}
      >
        {(id) => (
          <ReviewDetail
            key={id}
            id={id}
            resolve={resolve}
            undo={() => undo(id)}
            isUnnoticed={hasJustDecided}
            onNoticed={() => setJustDecided(false)}
          />
        )}
      </Browser>
    </Screen>
  );
}

function row(item: ReviewItem): Row {
  const { review_id, kind, workspace, opened_at, sides, outcome } = item;
  const agents = [...new Set(sides.map((side) => side.agent))];
  return {
    id: review_id,
    group: outcome ? undefined : { id: kind, name: KINDS[kind].group },
    icon: <LookIcon look={KINDS[kind]} />,
    title: nameOf(item),
    aside: <RelativeTime at={outcome?.decided_at ?? opened_at} />,
    text: outcome && doneOf(kind, outcome.action),
    meta: !isAboutFile(kind) && agents.slice(0, 2).map((agent) => <Agent key={agent} name={agent} />),
    project: workspace,
  };
}

function AllClear() {
  return (
    <Notice icon={Inbox} title="Nothing needs you">
      <p>
        When an agent asks for approval, two of them disagree, a fact goes stale or a file is quarantined, it
        appears here.
      </p>
    </Notice>
  );
}
