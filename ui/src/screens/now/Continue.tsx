import { ClipboardCopy, SquareTerminal, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { agentColor } from "../../components/Agent";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Modal } from "../../components/Dialog";
import { Card, CardRow } from "../../components/layout";
import { Callout } from "../../components/Notice";
import overlays from "../../components/overlays.module.css";
import { Said } from "../../components/Said";
import { openOrCopy, type Launch } from "../../components/Terminal";
import { toast } from "../../components/toast";
import { useAction, useCall } from "../../data/calls";
import type { ContinueCommand, ConversationStatus } from "../../generated/outputs";
import { host } from "../../host";

interface Attempt extends Launch {
  /** The conversation that had already taken over at the time, if any. */
  after?: string;
}

export type Continuing = ReturnType<typeof useContinuing>;

/** Starts a client in a terminal where the host can open one, and otherwise copies the command that does. */
export function useContinuing({ conversation_id, continued_by }: ConversationStatus) {
  const [attempt, setAttempt] = useState<Attempt>();
  const act = useAction();
  const start = ({ client, name, line }: ContinueCommand) =>
    act(async () => {
      const wording = { purpose: `start ${name}`, opened: `${name} is starting in a terminal.` };
      const launch = await openOrCopy(line, host.continueIn?.(conversation_id, client), wording);
      setAttempt({ ...launch, after: continued_by?.conversation_id });
    });
  return { attempt, start };
}

interface Props {
  status: ConversationStatus;
  onChoose: (command: ContinueCommand) => void;
}

export function ContinueButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={SquareTerminal} onClick={() => setOpen(true)}>
        Continue in…
      </Button>
      {isOpen && <ContinueDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ContinueDialog({ status, onChoose, onClose }: Props & { onClose: () => void }) {
  const { conversation_id, agent, state } = status;
  const act = useAction();
  // Both are loaded before the click, since a browser may refuse the clipboard after a wait.
  const { data, error } = useCall("conversation_commands", { conversation_id });
  const brief = useCall("conversation_brief", { conversation_id }).data;
  const copyBrief = (text: string) => {
    const copying = host.copy(text);
    act(() => copying.then(() => toast("Copied the brief. Paste it into any chat.")).then(onClose));
  };
  const verb = host.continueIn ? "Open" : "Copy command";
  return (
    <Modal label="Continue in…" isFleeting onClose={onClose}>
      <div className={overlays.form}>
        <h2>Continue in…</h2>
        <p>
          {data?.commands.length === 0 ? (
            "No client that Baton can start is installed."
          ) : data ? (
            <>
              The client starts in a terminal with the brief, in <code>{data.folder}</code>.
            </>
          ) : (
            <Said>{error?.message}</Said>
          )}
        </p>
        {state === "working" && (
          <Callout icon={TriangleAlert} tone="warning">
            {agent} is still working. Stop it first, or both will edit the same files.
          </Callout>
        )}
        {/* The rows appear together, so that none moves under the pointer. */}
        {(data ?? error) && (
          <Card label="Clients">
            {data?.commands.map((command) => (
              <CardRow
                key={command.client}
                icon={<SquareTerminal size={15} color={agentColor(command.client)} />}
                title={command.name}
              >
                {command.is_rate_limited && <Badge tone="danger">Rate-limited</Badge>}
                <Button
                  aria-label={`${verb}: ${command.name}`}
                  onClick={() => {
                    onChoose(command);
                    onClose();
                  }}
                >
                  {verb}
                </Button>
              </CardRow>
            ))}
            <CardRow icon={<ClipboardCopy size={15} />} title="Any other chat">
              <Button disabled={!brief} onClick={() => brief && copyBrief(brief.for_pasting)}>
                Copy brief
              </Button>
            </CardRow>
          </Card>
        )}
        <footer>
          <Button onClick={onClose}>Cancel</Button>
        </footer>
      </div>
    </Modal>
  );
}
