import { Badge } from "../../components/Badge";
import { sentenceCase } from "../../components/format";
import type { ConversationSummary } from "../../generated/outputs";
import { Trace } from "../now/Trace";

export function Conversation({ id }: { id: string }) {
  return <Trace conversationId={id} />;
}

export function StateBadge({ conversation: { running, ending } }: { conversation: ConversationSummary }) {
  return <Badge>{running ? "Working" : ending === "unknown" ? "Stopped" : sentenceCase(ending)}</Badge>;
}
