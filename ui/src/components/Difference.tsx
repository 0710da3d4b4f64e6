import { diffWordsWithSpace } from "diff";
import { useMemo } from "react";
import styles from "./Difference.module.css";

/** Past this many changed words, two texts are simply different. */
const LIMITS = { maxEditLength: 400 };

/** With less than this share in common, marking would cover everything and show nothing. */
const LEAST_SHARED = 0.25;

/** `text`, with the words marked that `other` lacks. */
export function Distinct({ text, other }: { text: string; other: string }) {
  const parts = useMemo(
    () => diffWordsWithSpace(other, text, LIMITS)?.filter((part) => !part.removed),
    [other, text],
  );
  const shared =
    parts
      ?.filter((part) => !part.added)
      .map((part) => part.value.trim())
      .join("") ?? "";
  if (!parts || shared.length < LEAST_SHARED * Math.min(text.length, other.length)) return text;
  return parts.map(({ value, added }, index) =>
    added && value.trim() ? (
      <mark key={index} className={styles.distinct}>
        {value}
      </mark>
    ) : (
      value
    ),
  );
}

/** What left a text or a list, and what entered it. */
export function Change({ removed, added }: { removed: string[]; added: string[] }) {
  const isEdit = removed.length === 1 && added.length === 1;
  const lines = (Line: "del" | "ins", texts: string[], [other = ""]: string[]) =>
    texts.map((text, index) => (
      <Line key={index} className={styles.line} data-tone={Line === "del" ? "danger" : "success"}>
        {isEdit ? <Distinct text={text} other={other} /> : text}
      </Line>
    ));
  return (
    <div className={styles.change}>
      {lines("del", removed, added)}
      {lines("ins", added, removed)}
    </div>
  );
}
