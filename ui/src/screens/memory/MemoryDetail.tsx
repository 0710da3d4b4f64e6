import {
  ArrowUpRight,
  Clock,
  Folder,
  Hourglass,
  Lock,
  Pencil,
  Pin,
  PinOff,
  RefreshCw,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { EraseDialog } from "../../components/EraseDialog";
import { Detail, Meta, Prose, Section } from "../../components/layout";
import { MoreMenu } from "../../components/Menu";
import { Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { isGone, useAction, useCall } from "../../data/calls";
import type { Fact, MemoryItem } from "../../generated/outputs";
import { host } from "../../host";
import { EditDialog } from "./EditDialog";
import { fate, History } from "./History";
import styles from "./Memory.module.css";

/** Whether this is the fact's only valid version, so that erasing all versions removes only this one's history. */
const standsAlone = (fact: Fact) =>
  !fate(fact) && !fact.contested_with?.length && !fact.valid_from && !fact.valid_to;

export function MemoryDetail({ id }: { id: string }) {
  const { data: item, error } = useCall("memory_inspect", { id });
  const [isErasing, setErasing] = useState(false);
  const [isEditing, setEditing] = useState(false);
  if (!item || isGone(error)) return <Unread what="this memory" error={error} />;
  const { fact, work_id } = item;
  const erase = { label: "Erase…", icon: Trash2, danger: true, onChoose: () => setErasing(true) };

  return (
    <Detail
      title={item.title}
      actions={
        work_id ? (
          <Button icon={ArrowUpRight} onClick={() => navigate(`/work/${work_id}`)}>
            Open its work
          </Button>
        ) : (
          <>
            {fact && !fate(fact) && <FactActions fact={fact} onEdit={() => setEditing(true)} />}
            <MoreMenu choices={[erase]} />
          </>
        )
      }
      meta={
        <>
          <Agent name={item.agent} />
          <Meta icon={Folder}>{item.workspace}</Meta>
          <Meta icon={Clock}>
            <RelativeTime at={item.stored_at} />
          </Meta>
          {fact?.reverified_at && (
            <Meta icon={RefreshCw}>
              Verified <RelativeTime at={fact.reverified_at} />
            </Meta>
          )}
          {fact?.freshness === "fresh" && !fate(fact) && <Badge tone="success">Fresh</Badge>}
          <Marks item={item} />
        </>
      }
    >
      {fact ? (
        <>
          <p className={styles.value}>{fact.value}</p>
          <History factId={id} />
        </>
      ) : (
        <Experience item={item} />
      )}
      {isEditing && fact && <EditDialog fact={fact} onClose={() => setEditing(false)} />}
      {isErasing && (
        <EraseDialog
          noun={item.kind}
          name={item.title}
          target={fact && item.kind === "fact" ? { id, all_versions: standsAlone(fact) } : { id }}
          then="/memory"
          onClose={() => setErasing(false)}
        />
      )}
    </Detail>
  );
}

/** Badges for anything unusual about a fact or a case. */
export function Marks({ item: { fact, case: attempt } }: { item: MemoryItem }) {
  return (
    <>
      {fact && fate(fact) && <Badge>{fate(fact)}</Badge>}
      {fact?.contested_with?.[0] && <Badge tone="warning">Contested</Badge>}
      {fact?.freshness === "stale" && (
        <Badge tone="warning" icon={Hourglass}>
          Stale
        </Badge>
      )}
      {fact?.pinned && (
        <Badge tone="active" icon={Pin}>
          Pinned
        </Badge>
      )}
      {fact?.private && <Badge icon={Lock}>Private</Badge>}
      {attempt && (
        <Badge tone={attempt.success ? "success" : "danger"}>{attempt.success ? "Worked" : "Failed"}</Badge>
      )}
    </>
  );
}

function FactActions({ fact: { fact_id, pinned }, onEdit }: { fact: Fact; onEdit: () => void }) {
  const act = useAction();
  return (
    <>
      <Button icon={Pencil} onClick={onEdit}>
        Edit
      </Button>
      <Button icon={RefreshCw} onClick={() => act(() => host.call("memory_reverify", { fact_id }))}>
        Re-verify
      </Button>
      <Button
        icon={pinned ? PinOff : Pin}
        aria-label={pinned ? "Unpin" : "Pin"}
        onClick={() => act(() => host.call("memory_pin", { fact_id, pinned: !pinned }))}
      />
    </>
  );
}

function Experience({ item }: { item: MemoryItem }) {
  const parts = item.case
    ? {
        "What was tried": item.case.action,
        "How it went": item.text,
        Context: item.case.context,
        Tags: item.case.tags.join(", "),
      }
    : { Why: item.text, "Chosen over": item.alternatives.join("\n") };
  return Object.entries(parts).map(
    ([title, text]) =>
      text && (
        <Section key={title} title={title}>
          <Prose>{text}</Prose>
        </Section>
      ),
  );
}
