import { useEffect, useEffectEvent } from "react";
import { isScreenHeld } from "./holdScreen";

export const MOD = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl ";

/** Keyboard handlers, keyed by `event.key` in lower case, prefixed with `mod+` if Control or Command is held. */
export type Keys = Record<string, (() => void) | undefined>;

const TAKES_KEYS = "input, textarea, select, [role=dialog], [role=menu]";

/**
 * Registers keyboard shortcuts. Unmodified keys are ignored in fields, dialogs and menus, and arrow keys in a pane that
 * scrolls. No shortcut acts behind a dialog that holds the screen. Holding a key triggers it once, unless `repeats` is set.
 */
export function useKeys(keys: Keys, { repeats = false } = {}) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const hasMod = event.ctrlKey || event.metaKey;
    const act = keys[(hasMod ? "mod+" : "") + event.key.toLowerCase()];
    const takers = event.key.startsWith("Arrow") ? `${TAKES_KEYS}, article` : TAKES_KEYS;
    const isTaken = !hasMod && event.target instanceof Element && event.target.closest(takers);
    if (!act || isTaken || event.altKey || event.defaultPrevented || (event.repeat && !repeats)) return;
    event.preventDefault();
    if (!isScreenHeld()) act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
