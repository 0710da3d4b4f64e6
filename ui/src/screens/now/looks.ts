import {
  Check,
  CircleCheck,
  CircleDot,
  CircleHelp,
  CircleStop,
  Gauge,
  Hourglass,
  MessageCircleMore,
  X,
} from "lucide-react";
import type { Look } from "../../components/Badge";
import type { ConversationState, Outcome } from "../../generated/outputs";

export const STATES: Record<ConversationState, Look> = {
  working: { label: "Working", icon: CircleDot, tone: "active" },
  waiting: { label: "Waiting for you", icon: MessageCircleMore, tone: "warning" },
  rate_limited: { label: "Rate-limited", icon: Gauge, tone: "danger" },
  stopped: { label: "Stopped", icon: CircleStop, tone: "plain" },
  finished: { label: "Finished", icon: CircleCheck, tone: "success" },
};

export const OUTCOMES: Record<Outcome, Look> = {
  passed: { label: "Passed", icon: Check, tone: "success" },
  failed: { label: "Failed", icon: X, tone: "danger" },
  unknown: { label: "Outcome unknown", icon: CircleHelp, tone: "plain" },
  running: { label: "No result yet", icon: Hourglass, tone: "plain" },
};

export const UNTITLED = "Untitled conversation";
