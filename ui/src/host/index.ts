import { browserHost } from "./browser";
import type { Host } from "./host";
import { inTauri, tauriHost } from "./tauri";

export const host: Host = inTauri ? tauriHost : browserHost();
