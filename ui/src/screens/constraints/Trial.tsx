import { CircleCheck, CircleHelp, OctagonX, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Look } from "../../components/Badge";
import { Field, Input, Select } from "../../components/fields";
import { Callout } from "../../components/Notice";
import { Said } from "../../components/Said";
import { WorkspaceOptions } from "../../components/WorkspaceOptions";
import { useCall } from "../../data/calls";
import { useSettled } from "../../data/useSettled";
import type { Verdict, Workspace } from "../../generated/outputs";
import styles from "./Trial.module.css";

const VERDICTS: Record<Verdict, Look> = {
  pass: { label: "Passes", icon: CircleCheck, tone: "success" },
  warn: { label: "Warns", icon: TriangleAlert, tone: "warning" },
  block: { label: "Blocked", icon: OctagonX, tone: "danger" },
};
const UNCLEAR: Look = { label: "Passes, but was not fully understood", icon: CircleHelp, tone: "plain" };

/** Shows what a hook would answer if an agent ran a command in one of the workspaces `among`. */
export function Trial({ among }: { among: Workspace[] }) {
  const [typed, setTyped] = useState("");
  const [workspace, setWorkspace] = useState(among[0]?.workspace_id ?? "global");
  const command = useSettled(typed.trim());
  const options = { enabled: command !== "", steady: true };
  const { data, error, isPlaceholderData } = useCall("try_command", { workspace, command }, options);
  const look = data && (data.verdict === "pass" && !data.understood ? UNCLEAR : VERDICTS[data.verdict]);
  return (
    <div className={styles.trial}>
      <Field label="Try a command. Nothing is run.">
        <Input
          placeholder="git push --force origin main"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </Field>
      {among.length > 1 && (
        <Field label="As if run in">
          <Select value={workspace} onChange={(event) => setWorkspace(event.target.value)}>
            <WorkspaceOptions />
          </Select>
        </Field>
      )}
      <div role="status" aria-label="Verdict" aria-busy={isPlaceholderData || command !== typed.trim()}>
        {error?.message}
        {command && look && (
          <Callout icon={look.icon} tone={look.tone}>
            <strong>{look.label}</strong>
            {data.matches.map(({ constraint_id, assertion, because }) => (
              <p key={constraint_id}>
                {assertion} {because && <small>· {because}</small>}
              </p>
            ))}
            {data.notices.map((notice) => (
              <p key={notice}>
                <Said>{notice}</Said>
              </p>
            ))}
          </Callout>
        )}
      </div>
    </div>
  );
}
