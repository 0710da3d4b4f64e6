import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleSlash, FileText, ShieldAlert, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { plural, sentenceCase } from "../../components/format";
import { Card, CardRow, Section } from "../../components/layout";
import { Unread } from "../../components/Notice";
import { Said } from "../../components/Said";
import { VirtualList } from "../../components/VirtualList";
import { read } from "../../data/read";
import type { InitReport, InstructionFile } from "../../generated/outputs";
import styles from "./Report.module.css";

const FIRST_PROBLEMS = 5;

/**
 * Shows INIT's report. INIT reads the whole folder, so it runs only when `edition` changes, not at every write to the
 * store.
 */
export function Report({ folder, edition }: { folder: string; edition: unknown[] }) {
  const { data: report, error } = useQuery({
    queryKey: ["workspace_init", folder, edition],
    queryFn: () => read("workspace_init", { workspace: folder, check: true }),
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
  if (!report) return <Unread what="the workspace" error={error} />;
  return (
    <>
      <Problems report={report} />
      <Withheld report={report} />
      <Section title="Stages">
        <ol aria-label="Stages" className={styles.stages}>
          {report.stages.map(({ name, findings, micros }) => (
            <li key={name}>
              <strong>{sentenceCase(name)}</strong>
              <span>{findings.map((finding) => finding.replace(/\.$/, "")).join(" · ")}</span>
              <small>{(micros / 1000).toFixed(1)} ms</small>
            </li>
          ))}
        </ol>
      </Section>
      <Hierarchy report={report} />
    </>
  );
}

/** The quarantined files. Each leads to its own review item, since a dismissed item is not in the queue. */
function Withheld({ report: { quarantined, quarantine_reviews: reviews } }: { report: InitReport }) {
  if (quarantined.length === 0) return null;
  return (
    <Section title={`${plural(quarantined.length, "file is", "files are")} withheld from agents`}>
      <Card label="Withheld files">
        {quarantined.map((path) => (
          <CardRow key={path} icon={<ShieldAlert size={15} data-tone="danger" />} title={<code>{path}</code>}>
            <Button onClick={() => navigate(`/review/${reviews?.[path] ?? ""}`)}>Review</Button>
          </CardRow>
        ))}
      </Card>
    </Section>
  );
}

function Problems({ report: { blockers, warnings } }: { report: InitReport }) {
  const [shown, setShown] = useState(FIRST_PROBLEMS);
  const problems = [...blockers, ...warnings];
  if (problems.length === 0) return null;
  const more = problems.length > shown && (
    <Button variant="quiet" onClick={() => setShown(shown + 50)}>
      Show more of {problems.length}
    </Button>
  );
  return (
    <Section title="To put right" aside={more}>
      <Card label="Problems">
        {problems.slice(0, shown).map(({ file, line, message, fix }, index) => (
          <CardRow
            key={index}
            icon={
              index < blockers.length ? (
                <CircleSlash size={15} data-tone="danger" role="img" aria-label="Blocker" />
              ) : (
                <TriangleAlert size={15} data-tone="warning" role="img" aria-label="Warning" />
              )
            }
            title={message}
            note={
              <>
                <code>{`${file}:${String(line)}`}</code> · <Said>{fix}</Said>
              </>
            }
          />
        ))}
      </Card>
    </Section>
  );
}

/** Orders instruction files as a tree, each after its parent and with its depth. */
function nested(files: InstructionFile[], parent?: string, depth = 0): { path: string; depth: number }[] {
  return files
    .filter((file) => (file.parent ?? undefined) === parent)
    .flatMap(({ path }) => [{ path, depth }, ...nested(files, path, depth + 1)]);
}

function Hierarchy({ report: { hierarchy, quarantined } }: { report: InitReport }) {
  return (
    <Section title="AGENTS.md hierarchy">
      {hierarchy.length === 0 ? (
        <small>There is no AGENTS.md here. Adopting the workspace creates one.</small>
      ) : (
        <VirtualList label="Hierarchy" className={styles.hierarchy} items={nested(hierarchy)} rowHeight={26}>
          {({ path, depth }) => (
            <p style={{ marginLeft: depth * 20 }} data-nested={depth > 0}>
              <FileText size={14} />
              <code>{path}</code>
              {quarantined.includes(path) && <Badge tone="danger">Quarantined</Badge>}
            </p>
          )}
        </VirtualList>
      )}
    </Section>
  );
}
