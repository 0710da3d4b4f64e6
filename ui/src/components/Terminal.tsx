// Running a command in the person's terminal where the host can open one, and copying it where it cannot.

import { SquareTerminal } from "lucide-react";
import { host } from "../host";
import { CallError } from "../host/host";
import { CopyButton } from "./Button";
import { Callout } from "./Notice";
import styles from "./Terminal.module.css";

export interface Launch {
  line: string;
  /** What came of it, and what is left for the person to do. */
  outcome: string;
}

interface Wording {
  /** What the line is for, as the end of "Run this in a terminal to". */
  purpose: string;
  /** What to say once a terminal has opened. */
  opened: string;
}

/** `opening` is the host's attempt to run `line` in a terminal. If there is none or it fails, the line is copied. */
export async function openOrCopy(
  line: string,
  opening: Promise<void> | undefined,
  { purpose, opened }: Wording,
): Promise<Launch> {
  const copy = () =>
    host.copy(line).then(
      () => `Copied. Paste this into a terminal to ${purpose}:`,
      () => `Run this in a terminal to ${purpose}:`,
    );
  const copyInstead = async (error: unknown) =>
    `${error instanceof CallError ? error.failure.cause : String(error)} ${await copy()}`;
  return { line, outcome: await (opening?.then(() => opened, copyInstead) ?? copy()) };
}

export function Launched({ line, outcome }: Launch) {
  return (
    <Callout icon={SquareTerminal} action={<CopyButton text={line} />}>
      <p role="status">{outcome}</p>
      <code aria-label="Command" role="document" className={styles.command}>
        {line}
      </code>
    </Callout>
  );
}
