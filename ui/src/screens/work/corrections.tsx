// The dialogs in which the person replaces a work item's latest checkpoint.

import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { FormDialog } from "../../components/Dialog";
import { Field, TextArea } from "../../components/fields";
import { Callout, Unread } from "../../components/Notice";
import { useCall } from "../../data/calls";
import type { WorkSummary } from "../../generated/outputs";
import { host } from "../../host";

export interface DialogProps {
  work: WorkSummary;
  onClose: () => void;
}

export function CorrectDialog({ work, onClose }: DialogProps) {
  const { heads, warning } = useSeenHeads(work);
  // Load the full checkpoint, since the summary's next step may be truncated.
  const [opened = ""] = useState(work.heads)[0];
  const { data, error } = useCall("get_checkpoint", { checkpoint_id: opened });
  if (!data) return error && <Unread what="the next step" error={error} />;
  return (
    <FormDialog
      title="Correct the next step"
      verb="Save"
      disabled={Boolean(warning)}
      onSubmit={(field) =>
        host.call("work_correct", { supersedes: heads.slice(0, 1), next_action: field("step") })
      }
      onClose={onClose}
    >
      <Field label="Next step">
        <TextArea name="step" required rows={3} defaultValue={data.next_action ?? data.pending_work[0]} />
      </Field>
      <p>The next agent to resume starts here. The rest of the checkpoint stays as it was written.</p>
      {warning}
    </FormDialog>
  );
}

export function FinishDialog({ work, onClose }: DialogProps) {
  const { heads, warning } = useSeenHeads(work);
  return (
    <FormDialog
      title="Finish this work?"
      verb="Finish"
      disabled={Boolean(warning)}
      onSubmit={() => host.call("work_correct", { supersedes: heads, finish: true })}
      onClose={onClose}
    >
      <p>Agents will no longer be offered it. Giving it a next step opens it again.</p>
      {warning}
    </FormDialog>
  );
}

/**
 * The latest checkpoints that the person has seen, which are the only ones that a correction may replace. When a newer
 * one lands, `warning` shows it until the person acknowledges it.
 */
function useSeenHeads(work: WorkSummary) {
  const [heads, setHeads] = useState(work.heads);
  const warning = work.heads.join() !== heads.join() && (
    <div role="status">
      <Callout
        icon={TriangleAlert}
        tone="warning"
        action={<Button onClick={() => setHeads(work.heads)}>I have read it</Button>}
      >
        <strong>A new checkpoint landed while this was open.</strong>
        <p>
          {work.forked && "The work has forked. "}Next step: {work.next_step ?? "none"}
        </p>
      </Callout>
    </div>
  );
  return { heads, warning };
}
