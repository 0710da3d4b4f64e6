import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, type ReactNode } from "react";

interface Props<T> {
  label: string;
  className?: string;
  items: readonly T[];
  keyOf?: (item: T) => string;
  /** The estimated height of a row, used until the row has been measured. */
  rowHeight: number;
  /** The index of the row to bring into view. */
  current?: number;
  /** Whether to keep the last row in view until the user scrolls, and then the rows in view as earlier ones are added. */
  opensAtEnd?: boolean;
  /** Called while the first rows are in view. */
  onStart?: () => void;
  /** Called while the last rows are in view. */
  onEnd?: () => void;
  children: (item: T) => ReactNode;
}

/** A scrolling list that keeps only the rows in view in the document. */
export function VirtualList<T>(props: Props<T>) {
  const {
    label,
    className,
    items,
    keyOf,
    rowHeight,
    current = -1,
    opensAtEnd,
    onStart,
    onEnd,
    children,
  } = props;
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- Nothing that it returns is memoised.
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: keyOf && ((index) => keyOf(items[index] as T)),
    estimateSize: () => rowHeight,
    anchorTo: opensAtEnd ? "end" : "start",
    overscan: 6,
    useFlushSync: false,
  });
  const rows = virtualizer.getVirtualItems();

  const isAtEnd = rows.at(-1)?.index === items.length - 1;
  useEffect(() => {
    if (isAtEnd) onEnd?.();
  });
  useEffect(() => {
    if (current >= 0) virtualizer.scrollToIndex(current);
  }, [current, virtualizer]);

  // Keep scrolling to the end until the person scrolls. One scroll is not enough, since the end moves as wrapped rows are
  // measured.
  const isHeld = useRef(opensAtEnd);
  const letGo = () => (isHeld.current = false);
  useEffect(() => {
    if (isHeld.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });
  useEffect(() => {
    // A list that opens at its end draws its first rows too, before it has scrolled.
    if (rows[0]?.index === 0 && (isAtEnd || !isHeld.current)) onStart?.();
  });

  return (
    <div
      ref={scroller}
      className={className}
      style={{ overflow: "auto" }}
      tabIndex={0}
      onWheel={letGo}
      onPointerDown={letGo}
      onKeyDown={letGo}
    >
      <ul aria-label={label} style={{ height: virtualizer.getTotalSize(), paddingTop: rows[0]?.start }}>
        {rows.map(({ key, index }) => (
          <li key={key} ref={virtualizer.measureElement} data-index={index}>
            {children(items[index] as T)}
          </li>
        ))}
      </ul>
    </div>
  );
}
