import { useEffect, useEffectEvent, useRef, useState, type SyntheticEvent } from "react";
import { offerToCopy } from "./copyOffers";

/**
 * Follows what is typed in a form. If the form disappears before it is saved or cancelled, as when an agent removes
 * the record that it is about, the text is offered for copying.
 */
export function useDraft(title: string) {
  const typed = useRef(new Map<string, string>());
  const saving = useRef<Promise<unknown>>(Promise.resolve());
  const [hasText, setHasText] = useState(false);

  const rescue = useEffectEvent(() => {
    void saving.current.then(() => {
      const texts = [...typed.current].map(([about, text]) => ({ about, text }));
      offerToCopy({ title: `“${title}” closed before your text was saved`, texts });
    });
  });
  useEffect(() => () => rescue(), []);

  return {
    hasText,
    onInput: ({ target: field }: SyntheticEvent) => {
      const isText = field instanceof HTMLInputElement && field.type === "text";
      if (!isText && !(field instanceof HTMLTextAreaElement)) return;
      const label = field.labels?.[0]?.firstChild?.textContent ?? field.name;
      if (field.value) typed.current.set(label, field.value);
      else typed.current.delete(label);
      setHasText(typed.current.size > 0);
    },
    discard: () => typed.current.clear(),
    /** Discards the draft if `save` succeeds. A form that disappears meanwhile waits to learn whether it did. */
    saveWith: (save: Promise<unknown>) => {
      const saved = save.then(() => typed.current.clear());
      saving.current = saved.catch(() => undefined);
      return saved;
    },
  };
}
