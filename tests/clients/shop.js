// A small project with a test, and an agent's unfinished turn in it.

import assert from "node:assert/strict";
import { join } from "node:path";

export const TASK = "Give orders over 100 a discount of ten percent. Leave the public API alone.";
const FILE = "src/price.js";
export const CHECK = "npm test";
export const LAST_WORDS = "The discount is in. One test still expects the full price, so I will fix that next.";
const REASONING = "Perhaps the threshold belongs in a constant.";

/** What the person allows the agent to run. */
export const PROGRAMS = ["npm", "tail"];

const BEFORE = "export const price = (total) => total;";
const AFTER = "export const price = (total) => (total > 100 ? total * 0.9 : total);";

const TEST = `import assert from "node:assert";
import { price } from "./src/price.js";

assert.equal(price(200), 200);
`;

export function commitProject(sandbox) {
  sandbox.write("shop/package.json", JSON.stringify({ type: "module", scripts: { test: "node --test" } }));
  sandbox.write("shop/test.js", TEST);
  sandbox.write(`shop/${FILE}`, `${BEFORE}\n`);
  sandbox.run("git", "add", "--all");
  sandbox.run("git", "commit", "--message", "Add prices");
}

/** The model's replies up to the cut: an edit, a test that fails, and last words. */
export function unfinishedWork({ repo }, { tools }, check = CHECK) {
  const file = join(repo, FILE);
  return [
    { think: REASONING, say: "I will look at how prices are worked out.", call: tools.read(file) },
    { call: tools.edit(file, BEFORE, AFTER) },
    { say: "Now the tests.", call: tools.run(check) },
    { say: LAST_WORDS, call: tools.read(join(repo, "test.js")) },
  ];
}

/** Asserts that a request to the next agent's model says what that work came to, and leaks none of the rest. */
export function assertBriefed(request) {
  for (const part of [TASK, FILE, LAST_WORDS]) assert.ok(request.includes(part), `${part}\nis not in:\n${request}`);
  assert.match(request, /`npm test[^`]*` failed/);
  for (const secret of [REASONING, AFTER, "ERR_ASSERTION"]) assert.ok(!request.includes(secret), `${secret} leaked`);
}
