import { useQuery } from "@tanstack/react-query";
import { ChevronRight, GitBranch, History, Laptop, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { plural, sentenceCase } from "../../components/format";
import { Meta } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { Launched, openOrCopy, type Launch } from "../../components/Terminal";
import { VirtualList } from "../../components/VirtualList";
import { isGone, useAction, useCall } from "../../data/calls";
import { read } from "../../data/read";
import type { ChangedFile } from "../../generated/outputs";
import { host } from "../../host";
import styles from "./Snapshot.module.css";

/** How many files' diffs are open at first, and how many more files each "Show more" lists. */
const OPEN_FILES = 3;
const PAGE = 100;

const RESTORING = { purpose: "restore the snapshot", opened: "The restore is running in a terminal." };

const LINE_TONES: Partial<Record<string, string>> = { "+": "success", "-": "danger", "@": "plain" };

/** A snapshot's files, each with its diff from the commit that the changes were made on. */
export function Snapshot({ id }: { id: string }) {
  const { data, error } = useCall("snapshot_inspect", { snapshot_id: id });
  const [listed, setListed] = useState(PAGE);
  const [launch, setLaunch] = useState<Launch>();
  const act = useAction();
  if (!data || isGone(error)) return <Unread what="this snapshot" error={error} />;
  const { snapshot, files, not_kept, commit, restore_line } = data;
  const restore = (line: string) => () =>
    act(() => openOrCopy(line, host.restoreSnapshot?.(id), RESTORING).then(setLaunch));
  const base = [snapshot.branch, commit?.slice(0, 7)].filter(Boolean).join(" @ ");
  return (
    <>
      <div className={styles.summary}>
        <small>
          <Meta>{plural(files.length, "uncommitted file")}</Meta>
          {snapshot.unpushed_commits > 0 && (
            <Meta>{plural(snapshot.unpushed_commits, "unpushed commit")}</Meta>
          )}
          {base && <Meta icon={GitBranch}>{base}</Meta>}
          {snapshot.device && <Meta icon={Laptop}>{snapshot.device}</Meta>}
        </small>
        {restore_line && (
          <Button icon={History} onClick={restore(restore_line)}>
            Restore
          </Button>
        )}
      </div>
      {launch && <Launched {...launch} />}
      {!restore_line && (
        <Callout icon={History}>
          To restore it, run <code>baton work restore {id}</code> in a copy of the project.
        </Callout>
      )}
      {not_kept.length > 0 && (
        <Callout icon={TriangleAlert}>Not kept in the snapshot: {not_kept.join(", ")}.</Callout>
      )}
      <ul aria-label="Files" className={styles.files}>
        {files.slice(0, listed).map((file, index) => (
          <File key={index} snapshotId={id} index={index} file={file} />
        ))}
      </ul>
      {listed < files.length && <Button onClick={() => setListed(listed + PAGE)}>Show more files</Button>}
    </>
  );
}

interface FileProps {
  snapshotId: string;
  index: number;
  file: ChangedFile;
}

function File(props: FileProps) {
  const { path, change, is_lost } = props.file;
  const [isOpen, setOpen] = useState(props.index < OPEN_FILES);
  return (
    <li>
      <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight size={13} />
        <code>{path}</code>
        {is_lost && <Badge tone="danger">Lost since</Badge>}
        <small>{sentenceCase(change)}</small>
      </button>
      {isOpen && <Diff {...props} />}
    </li>
  );
}

function Diff({ snapshotId, index, file }: FileProps) {
  const input = { snapshot_id: snapshotId, file: index };
  const { data, error } = useQuery({
    queryKey: ["snapshot_diff", input],
    queryFn: () => read("snapshot_diff", input),
    // A snapshot never changes, so git is not run again while the diff is open.
    staleTime: "static",
    gcTime: 0,
  });
  if (!data) return <Unread what="the diff" error={error} />;
  return (
    <>
      {data.notice && <small>{data.notice}</small>}
      {data.hunks && (
        <VirtualList
          label={`Diff of ${file.path}`}
          className={styles.diff}
          items={data.hunks.split("\n").slice(0, -1)}
          rowHeight={20}
        >
          {(line) => <div data-tone={LINE_TONES[line.charAt(0)]}>{line}</div>}
        </VirtualList>
      )}
      {data.left_out > 0 && (
        <small>
          The diff has {plural(data.left_out, "more line")}. For the whole file, run{" "}
          <code>baton work restore {snapshotId} --into DIR</code>.
        </small>
      )}
    </>
  );
}
