/**
 * Keeps a double click from acting twice. By the time of the second click, something else may be under the pointer: the
 * next item's Approve, the item that has replaced a narrow window's list, or whatever a closed dialog was covering.
 */
export function ignoreDoubleClicks() {
  let beganOnAction = false;
  addEventListener(
    "click",
    (event) => {
      const isOnAction =
        event.target instanceof Element && !!event.target.closest("button[data-variant], [role=menuitem]");
      if (event.detail === 1) {
        beganOnAction = isOnAction;
      } else if (event.detail > 1 && (beganOnAction || isOnAction)) {
        event.preventDefault();
        event.stopPropagation();
      }
    },
    { capture: true },
  );
}
