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
  /** Called while the lines in view are next to what has not been read: the last ones, or the first of a tail. */
  onMore?: () => void;
}

export function TextLines({ label, text, isTail, isNumbered, onMore }: Props) {
  const lines = useMemo(() => {
    const all = text.replace(/\r?\n$/, "").split(/\r?\n/);
    return all.map((whole, index) => {
      const [number, line] = isNumbered ? whole.split(/: (.*)/s) : [isTail ? "" : String(index + 1), whole];
      // A tail grows at its start, so only counting from the end gives a line the same key throughout.
      return { key: String(isTail ? all.length - index : index), number, line };
    });
  }, [text, isTail, isNumbered]);
  return (
    <VirtualList
      label={label}
      className={styles.viewer}
      items={lines}
      keyOf={({ key }) => key}
      rowHeight={22}
      opensAtEnd={isTail}
      onStart={isTail ? onMore : undefined}
      onEnd={isTail ? undefined : onMore}
    >
      {({ number, line }) => (
        <div className={styles.line} data-number={number}>
          {line}
        </div>
      )}
    </VirtualList>
  );
}
