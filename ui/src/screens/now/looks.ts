import { Check, CircleHelp, Hourglass, X } from "lucide-react";
import type { Look } from "../../components/Badge";
import type { Outcome } from "../../generated/outputs";

export const OUTCOMES: Record<Outcome, Look> = {
  passed: { label: "Passed", icon: Check, tone: "success" },
  failed: { label: "Failed", icon: X, tone: "danger" },
  unknown: { label: "Outcome unknown", icon: CircleHelp, tone: "plain" },
  running: { label: "No result yet", icon: Hourglass, tone: "plain" },
};
