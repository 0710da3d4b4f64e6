import { ArrowUpRight, Check, Clock, Folder } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Agent } from "../../components/Agent";
import { Badge, LookBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Distinct } from "../../components/Difference";
import { Field, TextArea } from "../../components/fields";
import { Detail, Meta } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { useKeys } from "../../components/useKeys";
import { isGone, useAction, useCall } from "../../data/calls";
import type { Inputs } from "../../generated/inputs";
import type { ReviewAction, ReviewItem, ReviewSide } from "../../generated/outputs";
import { ACTIONS, isAboutFile, KINDS, nameOf } from "./kinds";
import styles from "./Review.module.css";

interface Handlers {
  resolve: (decision: Inputs["review_resolve"]) => Promise<void>;
  undo: () => void;
}

/**
 * Shows one review item. Its actions appear only once it has loaded in full, since the list has only shortened text.
 */
export function ReviewDetail({ id, ...handlers }: Handlers & { id: string }) {
  const { data: item, error } = useCall("review_show", { review_id: id });
  if (!item || isGone(error)) return <Unread what="this item" error={error} />;
  return <Item item={item} {...handlers} />;
}

function Item({ item, resolve, undo }: Handlers & { item: ReviewItem }) {
  const { review_id, sides, outcome, about_id } = item;
  const kind = KINDS[item.kind];
  const act = useAction();
  const [isMerging, setMerging] = useState(false);

  const offered = outcome ? [] : item.actions;
  const picksSide = offered.includes("keep") && sides.length > 1;
  const general = offered.filter((action) => action !== "keep" || !picksSide);
  const isPlainYes = !picksSide && !isAboutFile(item.kind);
  const take = (action: ReviewAction, record_id?: string) => () =>
    action === "merge" && item.kind !== "fork"
      ? setMerging(true)
      : act(() => resolve({ review_id, action, record_id }));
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
      onClick={take(action)}
    >
      {kind.verbs?.[action] ?? ACTIONS[action].verb}
    </Button>
  ));
  const actionLines =
    item.kind === "approval" ? linesOf(sides[0]).filter((line) => line.startsWith("Action: ")).length : 0;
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
          tone="success"
          action={outcome.can_undo && <Button onClick={undo}>Undo</Button>}
        >
          {ACTIONS[outcome.action].done} <RelativeTime at={outcome.decided_at} />
        </Callout>
      ) : (
        <p className={styles.about}>
          {kind.about} {actionLines > 1 && <strong>It has {actionLines} lines.</strong>}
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
      {isMerging && (
        <FormDialog
          title="Merge into one value"
          verb="Merge"
          onSubmit={(field) => resolve({ review_id, action: "merge", text: field("value") })}
          onClose={() => setMerging(false)}
        >
          <Field label="The value that replaces them all">
            <TextArea name="value" required defaultValue={sides[0]?.text} />
          </Field>
        </FormDialog>
      )}
    </Detail>
  );
}

/** The lines of one side of a review item, without a command's blank lines, which could push its end out of view. */
const linesOf = (side?: ReviewSide) =>
  side?.text.split("\n").filter((line) => line.trim() !== "Action:") ?? [];

function Statements({ item: { kind, sides }, side }: { item: ReviewItem; side: ReviewSide }) {
  if (isAboutFile(kind)) return <pre>{side.text}</pre>;
  if (kind === "approval" || kind === "fork" || kind === "landed_work") {
    // The other sides' lines, to compare with. The daemon starts each line with a label.
    const elsewhere = sides.filter((other) => other !== side).flatMap(linesOf);
    return (
      <dl>
        {linesOf(side).map((line, index) => {
          const [label, text] = line.split(/: (.*)/s);
          return (
            <div key={index} data-shared={elsewhere.includes(line)}>
              <dt>{label}</dt>
              <dd>{label === "Action" ? <code>{text}</code> : text}</dd>
            </div>
          );
        })}
      </dl>
    );
  }
  const other = sides.find((one) => one !== side) ?? side;
  return (
    <p>
      <Distinct text={side.text} other={other.text} />
    </p>
  );
}
