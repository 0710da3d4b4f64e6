import { FlaskConical, Signpost, Tag, type LucideIcon } from "lucide-react";
import type { MemoryKind } from "../../generated/outputs";

interface Kind {
  name: string;
  icon: LucideIcon;
  /** A hint on how to create items of this kind. */
  hint: string;
}

export const MEMORY_KINDS: Record<MemoryKind, Kind> = {
  fact: {
    name: "Facts",
    icon: Tag,
    hint: "Ask an agent to remember something about a project, and every other agent there can recall it.",
  },
  decision: {
    name: "Decisions",
    icon: Signpost,
    hint: "Ask an agent to record what it chose and why, so that the next one does not argue it again.",
  },
  case: {
    name: "Cases",
    icon: FlaskConical,
    hint: "Ask an agent to record an attempt and how it went, so that the next one repeats only what worked.",
  },
};
