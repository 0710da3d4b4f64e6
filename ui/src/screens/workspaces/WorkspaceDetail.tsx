import { Eye, EyeOff, FilePlus2, Folder, GitBranch, Laptop, RefreshCw, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { LookBadge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Card, CardRow, Detail, Meta } from "../../components/layout";
import { MoreMenu } from "../../components/Menu";
import { Callout, Notice } from "../../components/Notice";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import { host } from "../../host";
import { lookOf, type Place } from "./places";
import { Report } from "./Report";

export function WorkspaceDetail({ place }: { place: Place }) {
  const { folder, watched } = place;
  const [isAdopting, setAdopting] = useState(false);
  const [checks, setChecks] = useState(0);
  const act = useAction();
  const adopt = () => setAdopting(true);

  function body() {
    if (!folder) {
      return (
        <Notice icon={Laptop} title="Not on this machine">
          <p>Clone the project and add its folder. Baton will know it by its remote.</p>
        </Notice>
      );
    }
    if (!watched) {
      return (
        <Notice icon={EyeOff} title="Not watched">
          <p>Watch it to have its instruction files checked whenever they change.</p>
          <Button icon={Eye} onClick={() => act(() => host.call("workspace_add", { folder }))}>
            Watch
          </Button>
        </Notice>
      );
    }
    if (watched.status) return <Report folder={folder} edition={[watched.since, checks]} />;
    return (
      <Notice icon={FilePlus2} title="No instruction files">
        <p>
          Adopt it to create AGENTS.md and the other workspace files, with any notes that it has carried in.
        </p>
        <Button onClick={adopt}>Adopt…</Button>
      </Notice>
    );
  }

  return (
    <Detail
      title={place.name}
      actions={
        watched && (
          <>
            {watched.status && (
              <>
                <Button icon={FilePlus2} onClick={adopt}>
                  Adopt…
                </Button>
                <Button icon={RefreshCw} aria-label="Check again" onClick={() => setChecks(checks + 1)} />
              </>
            )}
            <MoreMenu
              choices={[
                {
                  label: "Stop watching",
                  icon: EyeOff,
                  onChoose: () => act(() => host.call("workspace_remove", { folder: watched.folder })),
                },
              ]}
            />
          </>
        )
      }
      meta={
        <>
          <LookBadge look={lookOf(place)} />
          {folder && <Meta icon={Folder}>{folder}</Meta>}
          {place.remotes.map((remote) => (
            <Meta key={remote} icon={GitBranch}>
              {remote}
            </Meta>
          ))}
        </>
      }
    >
      {watched?.partial && (
        <Callout icon={TriangleAlert} tone="warning">
          {watched.partial}
        </Callout>
      )}
      {body()}
      {isAdopting && folder && <AdoptDialog workspace={folder} onClose={() => setAdopting(false)} />}
    </Detail>
  );
}

function AdoptDialog({ workspace, onClose }: { workspace: string; onClose: () => void }) {
  const { data: plan, error } = useCall("workspace_adopt", { workspace, check: true });
  async function adopt() {
    const { checklist } = await host.call("workspace_adopt", { workspace });
    toast(`Adopted. ${checklist[0] ?? ""}`);
  }
  const [drawn, fresh] = [true, false].map((has) =>
    plan?.create.filter(({ sources }) => sources.length > 0 === has),
  );
  return (
    <FormDialog
      title="Adopt this workspace"
      verb="Create the files"
      disabled={!plan?.create[0]}
      onSubmit={adopt}
      onClose={onClose}
    >
      <p>
        {error?.message ??
          (plan?.create.length === 0
            ? "It has every workspace file already."
            : "These files will be created. Nothing is overwritten or deleted.")}
      </p>
      {plan?.create[0] && (
        <Card label="Files to create">
          {drawn?.map(({ path, sources }) => (
            <CardRow key={path} title={<code>{path}</code>} note={`From ${sources.join(", ")}`} />
          ))}
          {fresh?.[0] && (
            <CardRow title={<code>{fresh.map(({ path }) => path).join(", ")}</code>} note="From templates" />
          )}
        </Card>
      )}
    </FormDialog>
  );
}
