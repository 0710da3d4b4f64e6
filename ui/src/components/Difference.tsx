import { diffWordsWithSpace } from "diff";
import { useMemo } from "react";
import styles from "./Difference.module.css";

/** If more words than this differ, the diff is abandoned and the texts are shown without highlights. */
const LIMITS = { maxEditLength: 400 };

/** If two texts share less than this fraction, nothing is highlighted, since nearly everything would be. */
const LEAST_SHARED = 0.25;

/** Shows `text`, highlighting the words that are not in `other`. */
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

/** Shows the lines that were removed from and added to a text or a list. */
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
