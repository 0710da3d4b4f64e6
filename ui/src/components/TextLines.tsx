import { useMemo } from "react";
import styles from "./Viewer.module.css";
import { VirtualList } from "./VirtualList";

interface Props {
  label: string;
  text: string;
  /** Whether the text is the end of something longer. If so, it opens at its last line and has no line numbers. */
  isTail?: boolean;
  /** Whether each line of the text already begins with its line number and a colon. */
  isNumbered?: boolean;
  onEnd?: () => void;
}

export function TextLines({ label, text, isTail, isNumbered, onEnd }: Props) {
  const lines = useMemo(() => {
    const number = (line: string, index: number) =>
      isNumbered ? line.split(/: (.*)/s) : [isTail ? "" : String(index + 1), line];
    return text
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map(number);
  }, [text, isTail, isNumbered]);
  return (
    <VirtualList
      label={label}
      className={styles.viewer}
      items={lines}
      rowHeight={22}
      opensAtEnd={isTail}
      onEnd={onEnd}
    >
      {([number, line]) => (
        <div className={styles.line} data-number={number}>
          {line}
        </div>
      )}
    </VirtualList>
  );
}
