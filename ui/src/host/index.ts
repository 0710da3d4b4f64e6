import type { Host } from "./host";
import { tauriHost } from "./tauri";

export const host: Host = tauriHost;
