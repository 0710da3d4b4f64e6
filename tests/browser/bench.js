// Fills a store through real operations, then measures the screens on it. Exits with 1 if a budget is missed.

/* global document, requestAnimationFrame */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { launch, open } from "./browser.js";
import { Chat, repository } from "./chat.js";
import { Store } from "./store.js";

const [FACTS = 100_000, CHECKPOINTS = 10_000] = process.argv.slice(2).map(Number);
assert(FACTS >= 10 && CHECKPOINTS >= 100, "Give at least 10 facts and 100 checkpoints.");
const BUDGETS = { ms: 200, rows: 200, bytes: 300_000 };
const [PROJECTS, FACTS_A_CALL, CHECKPOINTS_A_WORK, ROUNDS] = [5, 500, 10, 5];
const [CONVERSATIONS, LIVE] = [CHECKPOINTS, 20];

/** What to click, and what must then be on screen. Each carries on from the one before. */
const CLICKS = [
  ["Now", "nav [title=Now]", "[aria-label=Trace] li"],
  ["Review", "nav [title=Review]", "[aria-label=Sides] li"],
  ["Artefacts", "nav [title=Artefacts]", "[aria-label=Contents] li"],
  ["Memory", "nav [title=Memory]", "[aria-label=History] li"],
  ["Memory, decisions", "button:text-is('Decisions')", "[aria-label=Decisions] [aria-current=true]"],
  ["Workspaces", "nav [title=Workspaces]", "[aria-label=Workspaces] [aria-current=true]"],
  ["Settings", "nav [title=Settings]", "[aria-label=Clients] li"],
  ["Work", "nav [title=Work]", "[aria-label=Timeline] li"],
  ["Work, saved", "button:text-is('Saved sessions')", "[aria-label='Saved sessions'] [aria-current=true]"],
];

const range = (length) => Array.from({ length }, (_, index) => index);
const store = new Store();
const browser = await launch();
try {
  console.error(`Storing ${FACTS} facts and ${CHECKPOINTS} checkpoints…`);
  await Promise.all(range(PROJECTS).map(agentOf).map(fill));
  console.error(`Reading ${CONVERSATIONS} conversations…`);
  await converse();
  await measure();
} finally {
  await browser.close();
  store.remove();
}

/** A way to call as an agent with a key, in a project of its own. */
function agentOf(project) {
  const cwd = store.directory(`project-${project}`);
  const [one, other] = ["builder", "checker"].map(
    (name) => store.baton(["agent", "add", `${name}-${project}`], { cwd }).key,
  );
  const { url } = store.baton(["status"]);
  const caller = (key) => async (operation, input) => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const reply = await fetch(`${url}/v1/${operation}`, {
      method: "POST",
      headers,
      body: JSON.stringify(input),
    });
    const text = await reply.text();
    assert(reply.ok, text);
  };
  return [caller(one), caller(other)];
}

async function fill([call, callAsAnother], project) {
  await call("record_decision", { action: "Keep one queue per service", rationale: "They fail apart" });
  await call("artefact_put", {
    text: range(5000)
      .map((line) => `step ${line} of ${project} passed`)
      .join("\n"),
  });
  const fact = (number, value) => ({ entity: `service-${number % 997}`, key: `setting ${number}`, value });
  const count = Math.ceil(FACTS / PROJECTS);
  for (let first = 0; first < count; first += FACTS_A_CALL) {
    const numbers = range(Math.min(FACTS_A_CALL, count - first)).map((offset) => first + offset);
    await call("store_facts", {
      facts: numbers.map((number) => fact(number, `It retries ${number} times, then gives up`)),
    });
    await callAsAnother("store_fact", fact(first, "It never retries"));
  }
  for (const number of range(Math.ceil(CHECKPOINTS / PROJECTS))) {
    const work = Math.floor(number / CHECKPOINTS_A_WORK);
    await call("session_checkpoint", {
      session_id: `task-${work}`,
      token_budget: 800,
      objective: `Move service ${work} to the new queue`,
      summary: `Step ${number} is done.`,
      pending_work: [`Take step ${number + 1}`, "Run the tests"],
    });
  }
}

/** Has the daemon read a session file for each conversation, and leaves the last few in mid-turn with a live client. */
async function converse() {
  store.baton(["setup", "claude", "--yes"]);
  const folders = range(PROJECTS).map((project) => repository(store.machine, `repository-${project}`));
  const play = (number, minutesAgo, begin) => {
    const chat = new Chat(store.machine, folders[number % PROJECTS]).minutesAgo(minutesAgo);
    chat[begin](`Move service ${number} to the new queue, and keep its retries as they are`);
    for (const file of range(8)) chat.edits(`services/${number % 50}/part-${file}.rs`);
    return chat.runs("cargo test", 0).says("The consumer reads from the new queue now. ".repeat(10));
  };
  for (const number of range(CONVERSATIONS - LIVE))
    play(number, 10 + (number % 20_000), "asks").finishes("Done.");
  const known = (cwd) => store.baton(["conversation", "list", "--limit=1"], { cwd }).left_out + 1;
  while (folders.reduce((sum, cwd) => sum + known(cwd), 0) < CONVERSATIONS - LIVE) await sleep(2000);

  for (const number of range(LIVE)) play(number, 0, "isPrompted");
  folders.forEach(known);
  const { conversations } = store.call("conversation_statuses");
  assert.equal(conversations.filter(({ state }) => state === "working").length, LIVE);
}

async function measure() {
  const { page, settle } = await open(browser, store, { viewport: { width: 1440, height: 900 } });
  const results = CLICKS.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    // A fresh page has nothing cached but what Work and the sidebar read.
    await page.evaluate("location.hash = '/work'");
    await page.reload();
    for (const [index, [, target, shown]] of CLICKS.entries()) {
      await settle();
      const ms = await page.locator(target).evaluate(clickToPaint, shown);
      await settle();
      results[index].push({ ms, rows: await page.locator("li").count() });
    }
  }

  const rows = results.map((rounds, index) => {
    const times = rounds.map(({ ms }) => Math.round(ms)).sort((a, b) => a - b);
    const most = Math.max(...rounds.map(({ rows }) => rows));
    return [CLICKS[index][0], { "median ms": times[ROUNDS >> 1], "worst ms": times.at(-1), rows: most }];
  });
  console.table(Object.fromEntries(rows));

  const scripts = await page.evaluate(() =>
    Promise.all([...document.scripts].map(async ({ src }) => (await fetch(src)).text())),
  );
  const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
  console.log(`Scripts: ${Math.round(bytes / 1000)} kB gzipped`);

  const missed = rows
    .filter(([, row]) => row["median ms"] > BUDGETS.ms || row.rows >= BUDGETS.rows)
    .map(([name]) => name);
  if (bytes >= BUDGETS.bytes) missed.push("the scripts");
  if (missed.length > 0) console.log(`Over budget: ${missed.join("; ")}`);
  process.exitCode = missed.length > 0 ? 1 : 0;
}

/** Runs in the page. The time ends after the first frame that holds `shown`. */
async function clickToPaint(element, shown) {
  const start = performance.now();
  element.click();
  do {
    await new Promise(requestAnimationFrame);
    if (performance.now() - start > 60_000) throw new Error(`${shown} did not appear`);
  } while (!document.querySelector(shown));
  await new Promise((painted) => setTimeout(painted));
  return performance.now() - start;
}
