import type { Inputs } from "../generated/inputs";
import type { Failure, Outputs } from "../generated/outputs";

export type Operation = keyof Inputs;

/** Everything that the screens need from their host, which is the desktop application or a browser. */
export interface Host {
  /** Calls an operation with the user's rights. On an error, it rejects with a {@link CallError}. */
  call<O extends Operation>(operation: O, input: Inputs[O]): Promise<Outputs[O]>;
  /** Reports events for as long as the page is open, starting with the current failure to reach the daemon, if any. */
  listen(events: HostEvents): Promise<void>;
  /**
   * Asks the user to pick a folder, and returns its path or null. Absent in a browser, which does not reveal paths to a
   * page.
   */
  pickFolder?(): Promise<string | null>;
  /** Opens a terminal in which `client` continues a conversation. Absent in a browser, which cannot open one. */
  continueIn?(conversationId: string, client: string): Promise<void>;
  /** Opens a terminal in which a snapshot is restored. Absent in a browser too. */
  restoreSnapshot?(snapshotId: string): Promise<void>;
  /** Lets the person save a whole artefact. Cancelling is no error. */
  saveArtefact(id: string, suggestedName: string): Promise<void>;
  /** A `data:` URL of a PNG, JPEG, GIF or WebP artefact. Any other, or one over 8 MiB, is a {@link CallError}. */
  artefactImage(id: string): Promise<string>;
  /** Puts text on the clipboard. Call it straight from a click or a key press. */
  copy(text: string): Promise<void>;
}

export interface HostEvents {
  /** Called when the store may have changed since it was last read, with ids if only those conversations have. */
  change: (conversationIds?: string[]) => void;
  /**
   * Called with the reason that the daemon cannot be reached, or null once it can. Only `UNAUTHENTICATED` needs the
   * user to act.
   */
  outage: (failure: Failure | null) => void;
  /** Called when the user picks a route from outside the page, such as in the tray menu. */
  navigate: (route: string) => void;
}

export class CallError extends Error {
  constructor(readonly failure: Failure) {
    super(`${failure.cause} ${failure.next_step}`);
  }
}
