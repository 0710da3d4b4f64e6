import { useSyncExternalStore } from "react";

const NARROW = matchMedia("(width < 860px)");

function onResize(notify: () => void) {
  NARROW.addEventListener("change", notify);
  return () => NARROW.removeEventListener("change", notify);
}

/** Whether the window has no room for a list and an item side by side. */
export const useIsNarrow = () => useSyncExternalStore(onResize, () => NARROW.matches);
