import type { Inputs } from "../generated/inputs";
import type { Failure, Outputs } from "../generated/outputs";

export type Operation = keyof Inputs;

/** Everything that the screens need from whatever shows them. */
export interface Host {
  /** Calls an operation as the person. A refusal rejects with a {@link CallError}. */
  call<O extends Operation>(operation: O, input: Inputs[O]): Promise<Outputs[O]>;
  /** Reports events for as long as the page lives, beginning with the present outage, if any. */
  listen(events: HostEvents): Promise<void>;
  /** Gives the folder that the person picks, or null. Absent in a browser, which tells a page no paths. */
  pickFolder?(): Promise<string | null>;
  /** Lets the person save a whole artefact. Cancelling is no error. */
  saveArtefact(id: string, suggestedName: string): Promise<void>;
  /** A `data:` URL of a PNG, JPEG, GIF or WebP artefact. Any other, or one over 8 MiB, is a {@link CallError}. */
  artefactImage(id: string): Promise<string>;
  /** Puts text on the clipboard. Call it straight from a click or a key press. */
  copy(text: string): Promise<void>;
}

export interface HostEvents {
  /** The store may differ from what was last read. */
  change: () => void;
  /** Why the daemon cannot be reached, or null once it can. Only `UNAUTHENTICATED` needs the person to act. */
  outage: (failure: Failure | null) => void;
  /** The person chose a place from outside the page, such as the tray menu. */
  navigate: (route: string) => void;
}

export class CallError extends Error {
  constructor(readonly failure: Failure) {
    super(`${failure.cause} ${failure.next_step}`);
  }
}
