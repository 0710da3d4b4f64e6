import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { refresh } from "./live";

/** Runs the person's actions one at a time: an action that starts while another runs is dropped. */
export function useExclusive(onError?: (error: Error) => void) {
  // `isPending` changes only at the next render, which a second click or key press can precede.
  const isRunning = useRef(false);
  const { mutate, error, isPending } = useMutation({
    mutationFn: (action: () => Promise<unknown>) => action(),
    networkMode: "always",
    onError,
    onSettled: () => {
      isRunning.current = false;
      refresh();
    },
  });
  function run(action: () => Promise<unknown>) {
    if (isRunning.current) return;
    isRunning.current = true;
    mutate(action);
  }
  return { run, error, isPending };
}
