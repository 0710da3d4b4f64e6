import { ChevronLeft, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { navigate } from "wouter/use-hash-location";
import type { Pages } from "../data/calls";
import styles from "./Browser.module.css";
import { SearchField } from "./fields";
import { Notice, Unread } from "./Notice";
import { useIsNarrow } from "./useIsNarrow";
import { useKeys } from "./useKeys";
import { VirtualList } from "./VirtualList";

export interface Row {
  id: string;
  /** The row's group. A heading is shown wherever the group differs from the previous row's. */
  group?: { id: string; name: string };
  icon: ReactNode;
  title: string;
  aside?: ReactNode;
  text?: string | null;
  meta?: ReactNode;
  /** The project's name, shown after `meta` if there is room. */
  project?: string;
  /** A further line under `meta`. */
  more?: ReactNode;
}

interface Props<T> {
  label: string;
  /** The screen's route. Each item's route is this, followed by the item's id. */
  path: string;
  selected: string | undefined;
  pages: Pages<T>;
  row: (item: T) => Row;
  search?: Parameters<typeof SearchField>[0];
  /** What to show when the list is empty, such as how to add an item. */
  empty: ReactNode;
  children: (id: string) => ReactNode;
}

/**
 * A list, with the item selected by the route shown beside it or, in a narrow window, in its place. J and K, or the
 * arrow keys, move the selection.
 */
export function Browser<T>({ label, path, selected, pages, row, search, empty, children }: Props<T>) {
  const isNarrow = useIsNarrow();
  const rows = (pages.items ?? []).map(row);
  const current = rows.findIndex(({ id }) => id === selected);
  const move = (by: number) => () => {
    const next = rows[current + by];
    if (next) navigate(`${path}/${next.id}`, { replace: true });
  };
  useKeys({ j: move(1), arrowdown: move(1), k: move(-1), arrowup: move(-1) }, { repeats: true });

  if (!pages.items && !search?.value) return <Unread what="the list" error={pages.error} />;
  const isEmpty = rows.length === 0 && !search?.value && !pages.isBehind;
  if (isEmpty) return selected ? children(selected) : empty;

  const headed = new Set(rows.filter(({ group }, index) => group?.id !== rows[index - 1]?.group?.id));
  return (
    <>
      <div
        className={styles.pane}
        aria-busy={pages.isBehind}
        data-alone={isNarrow}
        data-covered={isNarrow && Boolean(selected)}
      >
        {search && (
          <div className={styles.search}>
            <SearchField {...search} />
          </div>
        )}
        {rows.length === 0 ? (
          <Notice icon={SearchX} title="No matches">
            <p>{pages.error?.message ?? "Try fewer words, or other ones."}</p>
          </Notice>
        ) : (
          <VirtualList
            label={label}
            className={styles.list}
            items={rows}
            keyOf={({ id }) => id}
            rowHeight={72}
            current={current}
            onEnd={pages.loadMore}
          >
            {(item) => (
              <>
                {headed.has(item) && <h2 className={styles.group}>{item.group?.name}</h2>}
                <Link href={`${path}/${item.id}`} className={styles.row} aria-current={item.id === selected}>
                  <span className={styles.icon}>{item.icon}</span>
                  <span className={styles.title}>{item.title}</span>
                  {item.text && <span className={styles.text}>{item.text}</span>}
                  <small className={styles.meta}>
                    {item.meta}
                    <span className={styles.project}>{item.project}</span>
                  </small>
                  <small className={styles.aside}>{item.aside}</small>
                  {item.more}
                </Link>
              </>
            )}
          </VirtualList>
        )}
      </div>
      {selected ? (
        <div className={styles.item}>
          {isNarrow && (
            <Link href={path} className={styles.back} aria-label={`Back to the list: ${label}`}>
              <ChevronLeft size={14} />
              {label}
            </Link>
          )}
          {children(selected)}
        </div>
      ) : (
        !isNarrow && rows[0] && !pages.isBehind && <Redirect to={`${path}/${rows[0].id}`} replace />
      )}
    </>
  );
}
