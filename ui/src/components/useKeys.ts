import { useEffect, useEffectEvent } from "react";

export const MOD = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl ";

/** By `event.key`, in lower case, after `mod+` if Control or Command is held. */
export type Keys = Record<string, (() => void) | undefined>;

const TAKES_KEYS = "input, textarea, select, [role=dialog], [role=menu]";

/** Plain keys are left to fields, dialogs and menus, and arrows to a pane that scrolls. A held key acts once, unless it `repeats`. */
export function useKeys(keys: Keys, { repeats = false } = {}) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const hasMod = event.ctrlKey || event.metaKey;
    const act = keys[(hasMod ? "mod+" : "") + event.key.toLowerCase()];
    const takers = event.key.startsWith("Arrow") ? `${TAKES_KEYS}, article` : TAKES_KEYS;
    const isTaken = !hasMod && event.target instanceof Element && event.target.closest(takers);
    if (!act || isTaken || event.altKey || event.defaultPrevented || (event.repeat && !repeats)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
