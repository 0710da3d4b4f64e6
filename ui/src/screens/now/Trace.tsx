import {
  ArrowUpFromLine,
  Circle,
  Ellipsis,
  EyeOff,
  FilePen,
  GitBranch,
  GitCommitHorizontal,
  MessageSquare,
  User,
  type LucideIcon,
} from "lucide-react";
import { useState, type ReactNode } from "react";
import { LookBadge } from "../../components/Badge";
import { plural } from "../../components/format";
import { Section } from "../../components/layout";
import { Callout, Unread } from "../../components/Notice";
import { RelativeTime } from "../../components/RelativeTime";
import { isGone, useCall } from "../../data/calls";
import type { Step } from "../../generated/outputs";
import { OUTCOMES } from "./looks";
import styles from "./Trace.module.css";

/** A long trace opens with its first step and this many of its last. */
const LATEST_STEPS = 12;

/** What Baton read from a conversation's session file, oldest step first. It follows the conversation live. */
export function Trace({ conversationId }: { conversationId: string }) {
  const { data, error } = useCall("get_conversation", { conversation_id: conversationId });
  const [showsAll, setShowsAll] = useState(false);
  if (!data || isGone(error)) return <Unread what="the trace" error={error} />;
  const { trace, agent, folder } = data;
  if (!trace) {
    return <Callout icon={EyeOff}>Baton has read no session file of this conversation.</Callout>;
  }

  const { steps, todos, requests_left_out: requests, files_left_out: files } = trace;
  const leftOut = [requests > 0 && plural(requests, "request"), files > 0 && plural(files, "edited file")];
  const folded = showsAll || steps.length <= LATEST_STEPS + 3 ? 0 : steps.length - LATEST_STEPS - 1;
  return (
    <>
      <ol aria-label="Trace" className={styles.steps}>
        {steps.map((step, index) => {
          if (index > 1 && index <= folded) return null;
          if (index === 1 && folded > 0) {
            return (
              <li key="folded">
                <span className={styles.mark}>
                  <Ellipsis size={13} />
                </span>
                <button type="button" onClick={() => setShowsAll(true)}>
                  Show {folded} more steps
                </button>
              </li>
            );
          }
          const { icon: Icon, kind, content } = describe(step, agent, folder);
          return (
            <li key={index} data-kind={kind}>
              <span className={styles.mark}>
                <Icon size={13} />
              </span>
              <div>{content}</div>
              <small>
                <RelativeTime at={step.at} />
              </small>
            </li>
          );
        })}
      </ol>
      {leftOut.some(Boolean) && (
        <small>Left out to keep the trace small: {leftOut.filter(Boolean).join(" and ")}.</small>
      )}
      {todos.length > 0 && (
        <Section title="Still on its to-do list">
          <ul aria-label="To-dos" className={styles.todos}>
            {todos.map((todo, index) => (
              <li key={index}>
                <Circle size={13} />
                {todo}
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

interface Description {
  icon: LucideIcon;
  kind: "person" | "agent" | "action";
  content: ReactNode;
}

function describe({ event }: Step, agent: string, folder: string): Description {
  if ("request" in event) return { icon: User, kind: "person", content: quote("You", event.request.text) };
  if ("answer" in event) {
    const { question, text } = event.answer;
    const lead = question ? `You, when asked “${question}”` : "You";
    return { icon: User, kind: "person", content: quote(lead, text) };
  }
  if ("message" in event) {
    return { icon: MessageSquare, kind: "agent", content: quote(agent, event.message.text) };
  }
  if ("edit" in event) return action(FilePen, "Edited", relativeTo(folder, event.edit.path));
  if ("check" in event) {
    const look = OUTCOMES[event.check.outcome];
    return action(look.icon, "Ran", event.check.command, <LookBadge look={look} />);
  }
  if ("commit" in event) {
    return action(GitCommitHorizontal, "Committed", event.commit.id?.slice(0, 7), event.commit.subject);
  }
  if ("push" in event) return action(ArrowUpFromLine, "Pushed with", event.push.command);
  return action(GitBranch, "Switched to", event.switch.branch);
}

const quote = (speaker: string, text: string) => (
  <>
    <small>{speaker}</small>
    <p>{text}</p>
  </>
);

const action = (icon: LucideIcon, verb: string, code?: string, more?: ReactNode): Description => ({
  icon,
  kind: "action",
  content: (
    <>
      {verb} {code && <code>{code}</code>} {more}
    </>
  ),
});

function relativeTo(folder: string, path: string): string {
  const isInside = folder !== "" && path.startsWith(folder) && /[\\/]/.test(path.charAt(folder.length));
  return isInside ? path.slice(folder.length + 1) : path;
}
