// An artefact's bytes never change, so these reads are not repeated. Only the part in view is read, whatever its size.

import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { FileQuestionMark } from "lucide-react";
import { useState } from "react";
import { SearchField, Segments } from "../../components/fields";
import { plural } from "../../components/format";
import { JsonTree } from "../../components/JsonTree";
import { Toolbar } from "../../components/layout";
import { Notice, Unread } from "../../components/Notice";
import { TextLines } from "../../components/TextLines";
import { read } from "../../data/read";
import { useSettled } from "../../data/useSettled";
import type { Artefact } from "../../generated/outputs";
import { host } from "../../host";
import { artefactName, kindOf } from "./kinds";
import { parseJson } from "../../host/json";
import styles from "./Preview.module.css";

const LARGEST_TREE = 2_000_000;
const PART_TOKENS = 4000;
const TAIL_LINES = 500;

const TEXT_VIEWS = [
  ["start", "Start"],
  ["end", "End"],
] as const;
const JSON_VIEWS = [
  ["tree", "Tree"],
  ["start", "Text"],
] as const;
type View = "tree" | "start" | "end";

export function Preview({ artefact }: { artefact: Artefact }) {
  const kind = kindOf(artefact).name;
  const views = kind === "json" && artefact.size_bytes <= LARGEST_TREE ? JSON_VIEWS : TEXT_VIEWS;
  const [view, setView] = useState<View>(views[0][0]);
  const [typed, setTyped] = useState("");
  const search = useSettled(typed);
  if (kind === "image") return <Picture artefact={artefact} />;

  const id = artefact.artefact_id;
  return (
    <>
      <Toolbar>
        <SearchField label="Search in it" value={typed} onChange={setTyped} />
        <Segments<View> label="Show" options={views} value={view} onChange={setView} />
      </Toolbar>
      {view === "tree" ? (
        <Tree id={id} search={search} />
      ) : (
        <Text id={id} search={search} isTail={view === "end"} isText={kind !== "other"} />
      )}
    </>
  );
}

function Picture({ artefact }: { artefact: Artefact }) {
  const id = artefact.artefact_id;
  const { data, error } = useQuery({
    queryKey: ["image", id],
    queryFn: () => host.artefactImage(id),
    staleTime: "static",
  });
  if (!data) return <Unread what="the image" error={error} />;
  return (
    <div className={styles.picture}>
      <img src={data} alt={artefactName(artefact)} />
    </div>
  );
}

function Tree({ id, search }: { id: string; search: string }) {
  const { data, error } = useQuery({
    queryKey: ["json", id],
    queryFn: async () => {
      const input = { artefact_id: id, base64: false, token_budget: 4 * LARGEST_TREE };
      const { text } = await read("artefact_get", input);
      return { value: parseJson(text?.replace(/^\uFEFF/, "") ?? "") };
    },
    staleTime: "static",
  });
  if (error) return <Text id={id} search={search} isTail={false} isText />;
  return data ? (
    <JsonTree label="Contents" value={data.value} search={search} />
  ) : (
    <Unread what="the contents" error={null} />
  );
}

interface TextProps {
  id: string;
  search: string;
  isTail: boolean;
  /** Whether the artefact's type says that it is text. Otherwise a zero byte marks it as binary. */
  isText: boolean;
}

function Text({ id, search, isTail, isText }: TextProps) {
  const isBackwards = isTail && !search;
  const part = search ? { search } : isTail ? { tail: TAIL_LINES } : {};
  const query = useInfiniteQuery({
    queryKey: ["text", id, part],
    queryFn: ({ pageParam: offset }) =>
      read("artefact_get", {
        artefact_id: id,
        base64: false,
        token_budget: PART_TOKENS,
        offset,
        ...part,
      }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (excerpt) => (isBackwards ? excerpt.offset : excerpt.next_offset),
    staleTime: "static",
  });
  const pages = query.data?.pages ?? [];
  const [first] = pages;
  if (!first) return <Unread what="the contents" error={query.error} />;
  if (!isText && first.text?.includes("\0")) {
    return (
      <Notice icon={FileQuestionMark} title="No preview">
        <p>This is not text. Save it to open it with another program.</p>
      </Notice>
    );
  }

  const matches = first.matching_lines;
  return (
    <>
      {typeof matches === "number" && (
        <small>
          {plural(matches, "matching line")}
          {first.notice && ", of which these are the first"}
        </small>
      )}
      {query.error && <small role="alert">The rest could not be read. {query.error.message}</small>}
      {matches !== 0 && (
        <TextLines
          key={JSON.stringify(part)}
          label="Contents"
          text={(isBackwards ? pages.toReversed() : pages).map((page) => page.text).join("")}
          isTail={isBackwards}
          isNumbered={Boolean(search)}
          onMore={() => {
            if (query.hasNextPage && !query.isFetching && !query.isError) void query.fetchNextPage();
          }}
        />
      )}
    </>
  );
}
