import {
  Activity,
  Brain,
  FolderGit2,
  Inbox,
  Laptop,
  Paperclip,
  Settings2,
  Waypoints,
  type LucideIcon,
} from "lucide-react";
import type { ComponentType } from "react";
import { Artefacts } from "../screens/artefacts/Artefacts";
import { Devices } from "../screens/devices/Devices";
import { Memory } from "../screens/memory/Memory";
import { Now } from "../screens/now/Now";
import { Review, ReviewCount } from "../screens/review/Review";
import { Work } from "../screens/work/Work";
import { Settings } from "../screens/settings/Settings";
import { Workspaces } from "../screens/workspaces/Workspaces";

interface Entry {
  name: string;
  path: string;
  icon: LucideIcon;
  /** The screen's component. Its `id` is the part of the route that follows `path`. */
  Screen: ComponentType<{ id?: string }>;
  /** A count shown beside the screen's name in the sidebar. */
  Count?: ComponentType;
}

export const HOME = "/now";

/**
 * Every screen. A row here gives a screen its routes, its sidebar and command palette entries, and its keyboard
 * shortcut.
 */
export const SCREENS: Entry[] = [
  { name: "Now", path: HOME, icon: Activity, Screen: Now },
  { name: "Work", path: "/work", icon: Waypoints, Screen: Work },
  { name: "Review", path: "/review", icon: Inbox, Screen: Review, Count: ReviewCount },
  { name: "Artefacts", path: "/artefacts", icon: Paperclip, Screen: Artefacts },
  { name: "Memory", path: "/memory", icon: Brain, Screen: Memory },
  { name: "Workspaces", path: "/workspaces", icon: FolderGit2, Screen: Workspaces },
  { name: "Devices", path: "/devices", icon: Laptop, Screen: Devices },
  { name: "Settings", path: "/settings", icon: Settings2, Screen: Settings },
];
