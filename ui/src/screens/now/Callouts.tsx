import { ArrowRight, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import { Button } from "../../components/Button";
import { Callout } from "../../components/Notice";
import { Launched } from "../../components/Terminal";
import { useCall } from "../../data/calls";
import type { ConversationStatus, OtherConversation } from "../../generated/outputs";
import type { Continuing } from "./Continue";
import { STATES } from "./looks";
import styles from "./Now.module.css";

interface Props {
  status: ConversationStatus;
  continuing: Continuing;
}

/** What the person should know of a conversation, or do about it, before reading it. */
export function Callouts({ status, continuing }: Props) {
  const { continued_by: successor, shared_files: shared } = status;
  const others = new Map(shared.map((file) => [file.with.conversation_id, file.with]));
  return (
    <div className={styles.callouts}>
      {successor ? (
        <Callout icon={ArrowRight} tone="success">
          Continued in <Other conversation={successor} />.
        </Callout>
      ) : (
        <CutOff status={status} continuing={continuing} />
      )}
      {continuing.attempt && (!successor || continuing.attempt.after === successor.conversation_id) && (
        <Launched {...continuing.attempt} />
      )}
      {[...others].map(([id, other]) => {
        const paths = shared.filter((file) => file.with.conversation_id === id).map(({ path }) => path);
        return (
          <Callout key={id} icon={TriangleAlert} tone="warning">
            In the same folder, <Other conversation={other} /> has also edited <code>{paths.join(", ")}</code>
            .
          </Callout>
        );
      })}
    </div>
  );
}

const Other = ({ conversation: { conversation_id, agent } }: { conversation: OtherConversation }) => (
  <Link href={`/now/${conversation_id}`} className={styles.inlineLink}>
    a conversation of {agent}
  </Link>
);

/** Says why a conversation did not finish its turn, and offers the first client that could take over. */
function CutOff({ status: { conversation_id, agent, state, ending }, continuing }: Props) {
  const isCutOff = state === "rate_limited" || state === "stopped";
  const { data } = useCall("conversation_commands", { conversation_id }, { enabled: isCutOff });
  const { icon, tone } = STATES[state];
  if (state === "waiting" && ending === "unknown") {
    return (
      <Callout icon={icon}>{agent} has gone silent in mid-turn. It may be asking for a permission.</Callout>
    );
  }
  if (!isCutOff) return null;

  const next = data?.commands.find((command) => !command.is_rate_limited);
  const action = next && (
    <Button variant="primary" onClick={() => continuing.start(next)}>
      Continue in {next.name}
    </Button>
  );
  return (
    <Callout icon={icon} tone={tone} action={action}>
      {agent} {HOW_IT_STOPPED[ending]}.
    </Callout>
  );
}

const HOW_IT_STOPPED: Record<ConversationStatus["ending"], string> = {
  rate_limit: "hit its rate limit",
  error: "was stopped by an error",
  interrupted: "was interrupted",
  unknown: "stopped in mid-turn",
  finished: "finished its turn",
};
