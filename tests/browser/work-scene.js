// A work item with a conversation, a checkpoint and a snapshot of its uncommitted changes.

import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Chat, repository } from "./chat.js";

const OBJECTIVE = "Retry failed refunds, three times at most";

export const REFUNDS = `export async function refund(order) {
  for (let attempt = 1; attempt <= 3; attempt++) {
    if (await bank.refund(order.id, { idempotencyKey: order.refundKey, note: "<b>late</b>" })) return true;
  }
  return false;
}
`;

/** Plays the scene in a new repository, and gives its folder and a way to run git there. */
export function playRefunds(store) {
  store.baton(["setup", "claude", "--yes"]);
  const cwd = repository(store.machine, "payments");
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = (...words) => execFileSync("git", [...author, ...words], { cwd, env: store.machine.env });
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  write("refunds.js", "export async function refund(order) {\n  return bank.refund(order.id);\n}\n");
  write("TODO", "Retry refunds\n");
  git("add", ".");
  git("commit", "-m", "Refund an order");

  write("refunds.js", REFUNDS);
  write("flow.png", Buffer.from([0x89, 0x50, 0, 0]));
  rmSync(join(cwd, "TODO"));
  const chat = new Chat(store.machine, cwd).minutesAgo(0.5).asks(OBJECTIVE).edits("refunds.js");
  const notes = { objective: OBJECTIVE, summary: "The loop is in", next_action: "Wait between attempts" };
  store.call(
    "session_checkpoint",
    { session_id: "refunds", token_budget: 500, ...notes },
    { as: "claude", cwd },
  );
  // On a loaded machine the checkpoint may be answered first. Looking for a snapshot waits for it.
  store.baton(["work", "restore", "--list"], { cwd });
  chat.minutesAgo(0).runs("npm test", 1).hitsRateLimit();
  return { cwd, git };
}

const stop = (list, name) => list("Timeline").getByRole("button", { name }).first().click();

/** The stops of a tour of a timeline, on a store where `playRefunds` has run. */
export const TIMELINE_TOUR = {
  async "work-conversation"({ go, choose, list }) {
    await go("Work");
    await choose("Work", OBJECTIVE);
    await stop(list, "Conversation with");
  },
  "work-snapshot": ({ list }) => stop(list, "Snapshot of 3 files"),
  "work-restore": ({ button }) => button("Restore").click(),
};
