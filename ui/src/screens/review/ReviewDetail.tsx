import { ArrowUpRight, Check, Clock, Folder } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Badge, LookBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, TextArea } from "../../components/fields";
import { Detail, Meta } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { useKeys } from "../../components/useKeys";
import { isGone, useAction, useCall } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { ReviewAction, ReviewItem, ReviewSide } from "../../generated/outputs";
import { ACTIONS, doneOf, isAboutFile, KINDS, nameOf } from "./kinds";
import styles from "./Review.module.css";
import { actionLines, Statements } from "./Statements";

/** How long an item that the person did not choose is on screen before it accepts a decision. */
const NOTICE_MS = 700;

export type Decision = Omit<Inputs["review_resolve"], "review_id">;

interface Handlers {
  resolve: (item: ReviewItem, decision: Decision) => Promise<void>;
  undo: () => void;
  /** Whether this item came up only because the last was decided. A key or click now was probably meant for that one. */
  isUnnoticed: boolean;
  onNoticed: () => void;
}

/**
 * Shows one review item. Its actions appear only once it has loaded in full, since the list has only shortened text.
 */
export function ReviewDetail({ id, ...handlers }: Handlers & { id: string }) {
  const { data: item, error } = useCall("review_show", { review_id: id });
  if (!item || isGone(error)) return <Unread what="this item" error={error} />;
  return <Item item={item} {...handlers} />;
}

function Item({ item, resolve, undo, isUnnoticed, onNoticed }: Handlers & { item: ReviewItem }) {
  const { sides, outcome, about_id } = item;
  const kind = KINDS[item.kind];
  const act = useAction();
  const [isMerging, setMerging] = useState(false);
  const notice = useEffectEvent(onNoticed);
  useEffect(() => {
    const timer = isUnnoticed ? setTimeout(() => notice(), NOTICE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isUnnoticed]);

  const offered = outcome ? [] : item.actions;
  const picksSide = offered.includes("keep") && sides.length > 1;
  const general = offered.filter((action) => action !== "keep" || !picksSide);
  const isPlainYes = !picksSide && !isAboutFile(item.kind);
  const take = (action: ReviewAction, record_id?: string) => () => {
    if (isUnnoticed) return;
    if (action === "merge" && item.kind !== "fork") setMerging(true);
    else act(() => resolve(item, { action, record_id }));
  };
  useKeys({
    ...Object.fromEntries(general.map((action) => [ACTIONS[action].key.toLowerCase(), take(action)])),
    ...(picksSide &&
      Object.fromEntries(sides.map((side, index) => [index + 1, take("keep", side.record_id)]))),
  });

  const buttons = general.map((action, index) => (
    <Button
      key={action}
      variant={action === "dismiss" ? "quiet" : index === 0 && isPlainYes ? "primary" : "plain"}
      shortcut={ACTIONS[action].key}
      disabled={isUnnoticed}
      onClick={take(action)}
    >
      {kind.verbs?.[action] ?? ACTIONS[action].verb}
    </Button>
  ));
  const lineCount = item.kind === "approval" && sides[0] ? actionLines(sides[0]).length : 0;
  const isDismissed = outcome?.action === "dismiss";
  const about = kind.screen && about_id && `${kind.screen}/${about_id}`;

  return (
    <Detail
      title={nameOf(item)}
      actions={
        about && (
          <Button icon={ArrowUpRight} onClick={() => navigate(about)}>
            Open
          </Button>
        )
      }
      meta={
        <>
          <LookBadge look={kind} />
          <Meta icon={Folder}>{isAboutFile(item.kind) ? item.title : item.workspace}</Meta>
          <Meta icon={Clock}>
            <RelativeTime at={item.opened_at} />
          </Meta>
        </>
      }
    >
      {outcome ? (
        <Callout
          icon={Check}
          tone={isDismissed ? "plain" : "success"}
          action={outcome.can_undo && <Button onClick={undo}>{isDismissed ? "Reopen" : "Undo"}</Button>}
        >
          {doneOf(item.kind, outcome.action)} <RelativeTime at={outcome.decided_at} />
          {isDismissed &&
            item.kind === "quarantine" &&
            ". The file is still withheld. Reopen this to release it."}
        </Callout>
      ) : (
        <p className={styles.about}>
          {kind.about} {lineCount > 1 && <strong>It has {lineCount} lines.</strong>}
        </p>
      )}
      <ul aria-label="Sides" className={styles.sides}>
        {sides.map((side, index) => (
          <li key={side.record_id}>
            <header>
              {isAboutFile(item.kind) ? (
                `Found by ${item.kind === "quarantine" ? "the scan" : "INIT"}`
              ) : (
                <Agent name={side.agent} />
              )}
              <small>
                {side.device && `on ${side.device}, `}
                <RelativeTime at={side.created_at} />
              </small>
              {outcome?.kept === side.record_id && <Badge tone="success">Kept</Badge>}
              {picksSide && (
                <Button
                  shortcut={index < 9 ? String(index + 1) : undefined}
                  disabled={isUnnoticed}
                  onClick={take("keep", side.record_id)}
                >
                  Keep
                </Button>
              )}
            </header>
            <Statements item={item} side={side} />
          </li>
        ))}
      </ul>
      <div className={styles.actions} data-kind={item.kind}>
        {buttons}
      </div>
      {isMerging && sides[0] && (
        <MergeDialog
          side={sides[0]}
          onSubmit={(text) => resolve(item, { action: "merge", text })}
          onClose={() => setMerging(false)}
        />
      )}
    </Detail>
  );
}

function MergeDialog({
  side,
  onSubmit,
  onClose,
}: {
  side: ReviewSide;
  onSubmit: (text: string) => Promise<void>;
  onClose: () => void;
}) {
  // A side's text is prepared for reading, so start from the fact's own value.
  const { data: fact, error } = useCall("memory_inspect", { id: side.record_id });
  if (!fact && !error) return null;
  return (
    <FormDialog
      title="Merge into one value"
      verb="Merge"
      onSubmit={(field) => onSubmit(field("value"))}
      onClose={onClose}
    >
      <Field label="The value that replaces them all">
        <TextArea name="value" required defaultValue={fact?.fact?.value ?? side.text} />
      </Field>
    </FormDialog>
  );
}
