import { CalendarPlus, Clock, Download, Hourglass, Paperclip, Trash2 } from "lucide-react";
import { useState } from "react";
import { Agent } from "../../components/Agent";
import { Browser, type Row } from "../../components/Browser";
import { Button } from "../../components/Button";
import { EraseDialog } from "../../components/EraseDialog";
import { bytes, plural } from "../../components/format";
import { Detail, Meta, Screen } from "../../components/layout";
import { MoreMenu } from "../../components/Menu";
import { Notice, Unread } from "../../components/Notice";
import { RelativeTime, shortTime } from "../../components/RelativeTime";
import { toast } from "../../components/toast";
import { isGone, useAction, useCall, usePages } from "../../data/calls";
import type { Artefact, ArtefactList } from "../../generated/outputs";
import { host } from "../../host";
import { artefactName, fileName, kindOf } from "./kinds";
import { Preview } from "./Preview";

const DAY_SECONDS = 24 * 60 * 60;

const artefactsOf = (page: ArtefactList) => page.artefacts;

/** An artefact, with every agent that has stored the same bytes. */
interface Held {
  artefact: Artefact;
  owners: string[];
}

function byContents(artefacts: Artefact[]): Held[] {
  const held = new Map<string, Held>();
  for (const artefact of artefacts) {
    const entry = held.get(artefact.artefact_id) ?? { artefact, owners: [] };
    entry.owners.push(artefact.owner ?? "person");
    held.set(artefact.artefact_id, entry);
  }
  return [...held.values()];
}

export function Artefacts({ id }: { id?: string }) {
  const pages = usePages("artefact_list", { top_k: 100, token_budget: 100_000 }, artefactsOf);
  const usage = useCall("artefact_usage", {}).data;
  const total = usage && `${plural(usage.count, "artefact")} · ${bytes(usage.size_bytes)} in use`;
  return (
    <Screen title="Artefacts" tools={<small>{total}</small>}>
      <Browser
        label="Artefacts"
        path="/artefacts"
        selected={id}
        pages={{ ...pages, items: pages.items && byContents(pages.items) }}
        row={row}
        empty={
          <Notice icon={Paperclip} title="No artefacts">
            <p>
              Agents park logs, reports and screenshots here with <code>artefact_put</code>, to keep them out
              of the conversation. So can you, with <code>baton artefact put FILE</code>.
            </p>
          </Notice>
        }
      >
        {(id) => <ArtefactDetail key={id} id={id} />}
      </Browser>
    </Screen>
  );
}

function row({ artefact, owners }: Held): Row {
  const Icon = kindOf(artefact).icon;
  return {
    id: artefact.artefact_id,
    icon: <Icon size={15} />,
    title: artefactName(artefact),
    aside: bytes(artefact.size_bytes),
    meta: (
      <>
        {owners.map((owner) => (
          <Agent key={owner} name={owner} />
        ))}
        <span>
          <Expiry artefact={artefact} />
        </span>
      </>
    ),
  };
}

function ArtefactDetail({ id }: { id: string }) {
  const { data: artefact, error } = useCall("artefact_get", { artefact_id: id, token_budget: 1000 });
  const [isErasing, setErasing] = useState(false);
  const act = useAction();
  if (!artefact || isGone(error)) return <Unread what="this artefact" error={error} />;

  const extend = (days: number) => ({
    label: `Keep for ${plural(days, "day")}`,
    icon: CalendarPlus,
    onChoose: () =>
      act(async () => {
        const input = { artefact_id: id, ttl_seconds: days * DAY_SECONDS };
        const [kept = artefact] = (await host.call("artefact_extend", input)).artefacts;
        toast(`Kept until ${shortTime(kept.expires_at)}`);
      }),
  });

  return (
    <Detail
      title={artefactName(artefact)}
      actions={
        <>
          <Button icon={Download} onClick={() => act(() => host.saveArtefact(id, fileName(artefact)))}>
            Save as…
          </Button>
          <MoreMenu
            choices={[
              extend(30),
              extend(90),
              { label: "Erase…", icon: Trash2, danger: true, onChoose: () => setErasing(true) },
            ]}
          />
        </>
      }
      meta={
        <>
          <Agent name={artefact.owner ?? "person"} />
          <Meta icon={kindOf(artefact).icon}>
            {artefact.mime_type} · {bytes(artefact.size_bytes)}
          </Meta>
          <Meta icon={Clock}>
            <RelativeTime at={artefact.created_at} />
          </Meta>
          <Meta icon={Hourglass}>
            <Expiry artefact={artefact} />
          </Meta>
        </>
      }
    >
      <Preview artefact={artefact} />
      {isErasing && (
        <EraseDialog
          noun="artefact"
          name={artefactName(artefact)}
          target={{ id }}
          then="/artefacts"
          onClose={() => setErasing(false)}
        />
      )}
    </Detail>
  );
}

function Expiry({ artefact }: { artefact: Artefact }) {
  if (artefact.kept_for_open_work) return "Kept while its work is open";
  return (
    <>
      Expires <RelativeTime at={artefact.expires_at} />
    </>
  );
}
