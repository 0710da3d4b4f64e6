import { useEffect, useState } from "react";

const PAUSE_MS = 120;

/** Debounces `value`: returns it once typing or dragging has paused. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
