import { setTimeout as sleep } from "node:timers/promises";

/** Only ends a hang. */
export const PATIENCE_MS = 120_000;

/** Tries `check` until it stops throwing, and gives what it returns. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
