import { FolderGit2, Plus } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-hash-location";
import { LookIcon } from "../../components/Badge";
import { Browser, type Row } from "../../components/Browser";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, Input } from "../../components/fields";
import { Screen } from "../../components/layout";
import { Notice } from "../../components/Notice";
import { useAction, useCall } from "../../data/calls";
import { queryClient } from "../../data/live";
import { host } from "../../host";
import { lookOf, placesOf, type Place } from "./places";
import { WorkspaceDetail } from "./WorkspaceDetail";

export function Workspaces({ id }: { id?: string }) {
  const { data, error } = useCall("workspace_list", {});
  const [isTyping, setTyping] = useState(false);
  const act = useAction();
  const places = data && placesOf(data);
  const chosen = places?.find((place) => place.id === id || (id && place.aliases.includes(id)));

  async function add(folder: string) {
    const { folder: realPath, ...list } = await host.call("workspace_add", { folder });
    queryClient.setQueryData(["workspace_list", {}], list);
    const added = placesOf(list).find((place) => place.folder === realPath);
    if (added) navigate(`/workspaces/${added.id}`);
  }
  async function pick() {
    const folder = await host.pickFolder?.();
    if (folder) await add(folder);
  }
  const addButton = (
    <Button icon={Plus} onClick={() => (host.pickFolder ? act(pick) : setTyping(true))}>
      Add a folder
    </Button>
  );

  return (
    <Screen title="Workspaces" tools={places?.[0] && addButton}>
      <Browser
        label="Workspaces"
        path="/workspaces"
        selected={chosen?.id}
        pages={{ items: places, error, isBehind: false }}
        row={row}
        empty={
          <Notice icon={FolderGit2} title="No workspaces yet">
            <p>
              A project appears here when an agent first works in it. Add one, or a folder of them, to have
              its instruction files checked and watched.
            </p>
            {addButton}
          </Notice>
        }
      >
        {() => chosen && <WorkspaceDetail key={chosen.id} place={chosen} />}
      </Browser>
      {isTyping && (
        <FormDialog
          title="Add a folder"
          verb="Add"
          onSubmit={(field) => add(field("folder").trim())}
          onClose={() => setTyping(false)}
        >
          <Field label="The whole path of a project, or of a folder of projects">
            <Input name="folder" required />
          </Field>
        </FormDialog>
      )}
    </Screen>
  );
}

function row(place: Place): Row {
  const look = lookOf(place);
  return { id: place.id, icon: <LookIcon look={look} />, title: place.name, meta: look.label };
}
