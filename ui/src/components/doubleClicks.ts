/**
 * Makes a double click on a button or a menu's item count as one click. By the time of the second click, something
 * else may be under the pointer: the next item's Approve, or whatever a closed dialog was covering.
 */
export function ignoreDoubleClicks() {
  let beganOnAction = false;
  addEventListener(
    "click",
    (event) => {
      if (event.detail === 1) {
        beganOnAction =
          event.target instanceof Element && !!event.target.closest("button[data-variant], [role=menuitem]");
      } else if (event.detail > 1 && beganOnAction) {
        event.preventDefault();
        event.stopPropagation();
      }
    },
    { capture: true },
  );
}
