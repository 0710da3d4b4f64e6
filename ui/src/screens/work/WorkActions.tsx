import { Archive, ArchiveRestore, Check, Forward, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { EraseDialog } from "../../components/EraseDialog";
import { Field, Select, TextArea } from "../../components/fields";
import { MoreMenu } from "../../components/Menu";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import type { WorkSummary } from "../../generated/outputs";
import { host } from "../../host";
import { FinishDialog, type DialogProps } from "./corrections";
import { UNTITLED } from "./looks";

export function WorkActions({ work }: { work: WorkSummary }) {
  const [dialog, setDialog] = useState<"hand off" | "finish" | "erase">();
  const act = useAction();
  const onClose = () => setDialog(undefined);
  const archive = (archived: boolean) =>
    act(async () => {
      await host.call("work_archive", { work_id: work.work_id, archived });
      toast(archived ? "Archived" : "Back among the work", { undo: () => archive(!archived) });
    });

  return (
    <>
      <Button icon={Forward} onClick={() => setDialog("hand off")}>
        Hand off
      </Button>
      <MoreMenu
        choices={[
          ...(work.status === "done"
            ? []
            : [{ label: "Finish…", icon: Check, onChoose: () => setDialog("finish") }]),
          work.archived
            ? { label: "Unarchive", icon: ArchiveRestore, onChoose: () => archive(false) }
            : { label: "Archive", icon: Archive, onChoose: () => archive(true) },
          { label: "Erase…", icon: Trash2, danger: true, onChoose: () => setDialog("erase") },
        ]}
      />
      {dialog === "hand off" && <HandOffDialog work={work} onClose={onClose} />}
      {dialog === "finish" && <FinishDialog work={work} onClose={onClose} />}
      {dialog === "erase" && (
        <EraseDialog
          noun="work"
          name={work.objective ?? UNTITLED}
          target={{ id: work.work_id }}
          then="/work"
          onClose={onClose}
        />
      )}
    </>
  );
}

/** The names of the agents that can take work. A connected client counts even if it has not called Baton yet. */
function useRecipients(): string[] {
  const { agents = [] } = useCall("agent_list", {}).data ?? {};
  const { clients = [] } = useCall("clients_list", {}).data ?? {};
  const names = new Set([
    ...agents.map(({ name }) => name),
    ...clients.filter((it) => it.connected).map(({ id }) => id),
  ]);
  for (const { name, revoked } of agents) if (revoked) names.delete(name);
  return [...names].sort();
}

function HandOffDialog({ work, onClose }: DialogProps) {
  const recipients = useRecipients();
  async function handOff(field: (name: string) => string) {
    const target_agent = field("agent") || null;
    const input = { work_id: work.work_id, target_agent, message: field("message") || null };
    const { notice } = await host.call("work_hand_off", input);
    toast(`Handed to ${target_agent ?? "any agent"}. ${notice ?? ""}`);
  }
  return (
    <FormDialog title="Hand off this work" verb="Hand off" onSubmit={handOff} onClose={onClose}>
      <Field label="To">
        <Select name="agent">
          <option value="">Any agent</option>
          {recipients.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </Field>
      <Field label="Message (optional)">
        <TextArea name="message" rows={3} />
      </Field>
      <p>Start the agent in {work.workspace} and ask it to continue. Its brief offers this handoff.</p>
    </FormDialog>
  );
}
