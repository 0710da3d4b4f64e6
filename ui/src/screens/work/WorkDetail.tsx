import { Archive, ArrowRight, Folder, GitBranch, GitFork, Pencil } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Badge, LookBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Segments } from "../../components/fields";
import { Detail, Meta } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { isGone, useCall, usePages } from "../../data/calls";
import type { WorkHistory, WorkSummary } from "../../generated/outputs";
import { Brief } from "./Brief";
import { Changes } from "./Changes";
import { STATUSES, UNTITLED } from "./looks";
import { Notes } from "./Notes";
import { Timeline } from "./Timeline";
import { CorrectDialog, WorkActions } from "./WorkActions";
import styles from "./WorkDetail.module.css";

const PANELS = [
  ["notes", "Checkpoint"],
  ["changes", "Changes"],
  ["brief", "Brief"],
] as const;

const checkpointsOf = (page: WorkHistory) => page.checkpoints;

export function WorkDetail({ id }: { id: string }) {
  const history = usePages("get_work", { work_id: id, limit: 30 }, checkpointsOf);
  const handoffs = useCall("work_handoffs", { work_id: id }).data?.handoffs ?? [];
  const [chosen, setChosen] = useState<string>();
  const [panel, setPanel] = useState<(typeof PANELS)[number][0]>("notes");
  const [isCorrecting, setCorrecting] = useState(false);
  if (!history.first || !history.items || isGone(history.error))
    return <Unread what="this work" error={history.error} />;

  const { work } = history.first;
  const checkpoints = history.items;
  const shown = checkpoints.find((one) => one.checkpoint_id === (chosen ?? work.heads[0])) ?? checkpoints[0];
  const choose = (checkpointId: string) => {
    setChosen(checkpointId);
    if (panel === "brief") setPanel("notes");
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
        handoffs={handoffs}
        chosen={shown?.checkpoint_id}
        onChoose={choose}
        onEnd={history.loadMore}
      />
      <div className={styles.panels}>
        <Segments label="Show" options={PANELS} value={panel} onChange={setPanel} />
      </div>
      {panel === "notes" && shown && <Notes checkpoint={shown} work={work} />}
      {panel === "changes" && shown && <Changes key={shown.checkpoint_id} to={shown} among={checkpoints} />}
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
