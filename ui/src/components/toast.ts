// Toast messages. One is shown at a time, and a new one replaces it.

import { useSyncExternalStore } from "react";

interface Toast {
  text: string;
  failed?: boolean;
  undo?: () => void;
}

const SHOWN_MS = 8000;

let shown: Toast | undefined;
let timer: number | undefined;
const listeners = new Set<() => void>();

function show(next: Toast | undefined) {
  shown = next;
  clearTimeout(timer);
  // An error stays until the person closes it, since it says what to do next.
  if (next && !next.failed) timer = setTimeout(closeToast, SHOWN_MS);
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const toast = (text: string, more: Omit<Toast, "text"> = {}) => show({ text, ...more });
export const closeToast = () => show(undefined);
export const useToast = () => useSyncExternalStore(subscribe, () => shown);
