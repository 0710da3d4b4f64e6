import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import type { Page } from "../data/usePages";
import styles from "./ShowMore.module.css";

/** Ends a paged list for as long as some of it is left out. */
export function ShowMore({ query }: { query: UseInfiniteQueryResult<InfiniteData<Page>> }) {
  if (!query.hasNextPage) return null;
  return (
    <button className={styles.more} onClick={() => void query.fetchNextPage()}>
      Show older ({query.data?.pages.at(-1)?.left_out.toLocaleString()})
    </button>
  );
}
