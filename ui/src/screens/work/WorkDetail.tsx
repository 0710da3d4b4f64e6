import { Archive, ArrowRight, Folder, GitBranch, GitFork, Pencil } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Badge, LookBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Segments } from "../../components/fields";
import { sentenceCase } from "../../components/format";
import { Detail, Meta } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { isGone, useCall, usePages } from "../../data/calls";
import type { WorkHistory, WorkSummary } from "../../generated/outputs";
import { useAsides } from "./asides";
import { Brief } from "./Brief";
import { Changes } from "./Changes";
import { Conversation } from "./Conversation";
import { CorrectDialog } from "./corrections";
import { STATUSES, UNTITLED } from "./looks";
import { Notes } from "./Notes";
import { Snapshot } from "./Snapshot";
import { Standing } from "./Standing";
import { Timeline } from "./Timeline";
import { WorkActions } from "./WorkActions";
import styles from "./WorkDetail.module.css";

type Panel = "chosen" | "changes" | "standing" | "brief";

const checkpointsOf = (page: WorkHistory) => page.checkpoints;

export function WorkDetail({ id }: { id: string }) {
  const history = usePages("get_work", { work_id: id, limit: 30 }, checkpointsOf);
  const asides = useAsides(id);
  const [chosen, setChosen] = useState<string>();
  const [panel, setPanel] = useState<Panel>("chosen");
  const [isCorrecting, setCorrecting] = useState(false);
  if (!history.first || !history.items || isGone(history.error))
    return <Unread what="this work" error={history.error} />;

  const { work } = history.first;
  const checkpoints = history.items;
  const total = history.first.checkpoints.length + history.first.left_out;
  const withId = (wanted?: string) => checkpoints.find((one) => one.checkpoint_id === wanted);
  const aside = asides.find((one) => one.id === chosen);
  const checkpoint = aside ? undefined : (withId(chosen) ?? withId(work.heads[0]) ?? checkpoints[0]);
  const panels: [Panel, string][] = [
    ["chosen", sentenceCase(aside?.kind ?? "checkpoint")],
    ["changes", "Changes"],
    ["standing", "Standing"],
    ["brief", "Brief"],
  ];
  const choose = (stopId: string) => {
    setChosen(stopId);
    if (panel !== "changes" || !withId(stopId)) setPanel("chosen");
  };

  return (
    <Detail
      title={work.objective ?? UNTITLED}
      actions={<WorkActions work={work} />}
      meta={
        <>
          <LookBadge look={STATUSES[work.status]} />
          {work.archived && <Badge icon={Archive}>Archived</Badge>}
          <Meta icon={Folder}>{work.workspace}</Meta>
          {work.branch && <Meta icon={GitBranch}>{work.branch}</Meta>}
        </>
      }
    >
      <div className={styles.callouts}>
        <Callout
          icon={ArrowRight}
          action={
            <Button
              variant="quiet"
              icon={Pencil}
              aria-label="Correct the next step"
              onClick={() => setCorrecting(true)}
            />
          }
        >
          <p className={styles.next}>
            <small>Next</small>
            {work.next_step ? <strong>{work.next_step}</strong> : "Nothing"}
          </p>
        </Callout>
        {work.forked && <Fork work={work} />}
      </div>
      <Timeline
        checkpoints={checkpoints}
        older={history.hasMore ? total - checkpoints.length : 0}
        asides={asides}
        chosen={aside?.id ?? checkpoint?.checkpoint_id}
        onChoose={choose}
        onOlder={history.loadMore}
      />
      <div className={styles.panels}>
        <Segments
          label="Show"
          options={panels.filter(([name]) => name !== "changes" || checkpoint)}
          value={panel}
          onChange={setPanel}
        />
      </div>
      {panel === "chosen" && checkpoint && <Notes checkpoint={checkpoint} work={work} />}
      {panel === "chosen" && aside?.kind === "conversation" && <Conversation key={aside.id} id={aside.id} />}
      {panel === "chosen" && aside?.kind === "snapshot" && <Snapshot key={aside.id} id={aside.id} />}
      {panel === "changes" && checkpoint && (
        <Changes key={checkpoint.checkpoint_id} to={checkpoint} loaded={checkpoints} />
      )}
      {panel === "standing" && <Standing workId={id} />}
      {panel === "brief" && <Brief workId={id} />}
      {isCorrecting && <CorrectDialog work={work} onClose={() => setCorrecting(false)} />}
    </Detail>
  );
}

function Fork({ work }: { work: WorkSummary }) {
  const forks = useCall("review_list", { kind: "fork", limit: 500 }).data?.items;
  const item = forks?.find(({ about_id }) => about_id === work.work_id);
  const settle = item && <Button onClick={() => navigate(`/review/${item.review_id}`)}>Settle</Button>;
  return (
    <Callout icon={GitFork} tone="warning" action={settle}>
      This work has forked into {work.heads.length} heads.
    </Callout>
  );
}
