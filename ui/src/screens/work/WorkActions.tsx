import { Archive, ArchiveRestore, Check, Forward, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { EraseDialog } from "../../components/EraseDialog";
import { Field, Select, TextArea } from "../../components/fields";
import { MoreMenu } from "../../components/Menu";
import { Unread } from "../../components/Notice";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import type { WorkSummary } from "../../generated/outputs";
import { host } from "../../host";
import { UNTITLED } from "./looks";

interface DialogProps {
  work: WorkSummary;
  onClose: () => void;
}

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

export function CorrectDialog({ work, onClose }: DialogProps) {
  // Remember the checkpoint that was on screen when the dialog opened, so that a newer one is not replaced unseen.
  const [head = ""] = useState(work.heads)[0];
  // Load the full checkpoint, since the summary's next step may be truncated.
  const { data, error } = useCall("get_checkpoint", { checkpoint_id: head });
  if (!data) return error && <Unread what="the next step" error={error} />;
  return (
    <FormDialog
      title="Correct the next step"
      verb="Save"
      onSubmit={(field) => host.call("work_correct", { supersedes: [head], next_action: field("step") })}
      onClose={onClose}
    >
      <Field label="Next step">
        <TextArea name="step" required rows={3} defaultValue={data.next_action ?? data.pending_work[0]} />
      </Field>
      <p>The next agent to resume starts here. The rest of the checkpoint stays as it was written.</p>
    </FormDialog>
  );
}

function FinishDialog({ work, onClose }: DialogProps) {
  const [supersedes] = useState(work.heads);
  return (
    <FormDialog
      title="Finish this work?"
      verb="Finish"
      onSubmit={() => host.call("work_correct", { supersedes, finish: true })}
      onClose={onClose}
    >
      <p>Agents will no longer be offered it. Giving it a next step opens it again.</p>
    </FormDialog>
  );
}

function HandOffDialog({ work, onClose }: DialogProps) {
  const agents = useCall("agent_list", {}).data?.agents.filter((agent) => !agent.revoked);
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
          {agents?.map(({ name }) => (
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
