// Texts that exist nowhere else, such as a new key, and wait for the person to copy them. They are kept outside the
// screens, so that leaving a screen cannot lose them.

import { useSyncExternalStore } from "react";

export interface CopyOffer {
  title: string;
  texts: { about: string; text: string }[];
}

let waiting: CopyOffer[] = [];
const listeners = new Set<() => void>();

function set(offers: CopyOffer[]) {
  waiting = offers;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Shows the texts in a dialog, after any that were offered earlier. */
export function offerToCopy(offer: CopyOffer) {
  if (offer.texts.length > 0) set([...waiting, offer]);
}

export const closeCopyOffer = () => set(waiting.slice(1));
export const useCopyOffer = () => useSyncExternalStore(subscribe, () => waiting[0]);
