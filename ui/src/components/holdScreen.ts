// While a dialog is open, the screen that owns it must stay, since the dialog would go with it.

import { useEffect } from "react";

let holders = 0;

/** Whether a dialog is open, so that keyboard shortcuts must do nothing. */
export const isScreenHeld = () => holders > 0;

/** While `isHeld`, Back, Forward and the keyboard shortcuts leave the screen as it is. */
export function useHeldScreen(isHeld: boolean) {
  useEffect(() => {
    if (!isHeld) return;
    const listening = new AbortController();
    let address = location.href;
    // A page cannot refuse Back. It can restore its address before the router, which waits for `hashchange`, reads it.
    addEventListener("popstate", () => history.pushState(null, "", address), listening);
    addEventListener("hashchange", () => (address = location.href), listening);
    holders += 1;
    return () => {
      holders -= 1;
      listening.abort();
    };
  }, [isHeld]);
}

/** While `hasUnsavedText`, the browser asks before it reloads or closes the page. */
export function useUnloadWarning(hasUnsavedText: boolean) {
  useEffect(() => {
    if (!hasUnsavedText) return;
    const listening = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), listening);
    return () => listening.abort();
  }, [hasUnsavedText]);
}
