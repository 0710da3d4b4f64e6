// Which clients are tested for what. The table in docs/clients.md decides, so each "Run" there has a test behind it.

import { existsSync, readFileSync } from "node:fs";

const manual = readFileSync(new URL("../../docs/clients.md", import.meta.url), "utf8");
const [table] = manual.match(/^\| Client \| Name \|.*\n(\|.*\n)+/m);
const [headings, , ...rows] = table
  .replaceAll("`", "")
  .trim()
  .split("\n")
  .map((line) => line.split(/\s*\|\s*/).slice(1, -1));

/** The table's columns. */
export const [SERVER, BRIEF, RULES, TRACES, CONTINUE] = headings.slice(2);

const capabilities = new Map(
  rows
    .filter((cells) => cells.includes("Run"))
    .map((cells) => [cells[1], headings.filter((_, column) => cells[column] === "Run")]),
);

/** Whether the client is described in `agents/`, and so runs in CI. The others are described in `more/`. */
const isMain = (name) => existsSync(new URL(`agents/${name}.js`, import.meta.url));

async function describe(name) {
  const module = await import(`./${isMain(name) ? "agents" : "more"}/${name}.js`);
  return [name, module[name]];
}

const names = [...capabilities.keys()].filter((name) => isMain(name) || process.env.BATON_ALL_CLIENTS);

/** How to install and drive each client of this run, by its name. README.md explains the fields. */
export const CLIENTS = Object.fromEntries(await Promise.all(names.map(describe)));

export const has = (name, ...needed) => needed.every((capability) => capabilities.get(name).includes(capability));

/** The names of this run's clients that have all the `needed` capabilities. */
export const clientsWith = (...needed) => names.filter((name) => has(name, ...needed));

/**
 * Gives `[giver, taker]` pairs of different clients, in which every one of the `givers` and of the `takers` has a part.
 * Another `shift` gives other pairs.
 */
export function pairs(givers, takers, shift) {
  function partner(name, candidates) {
    const others = candidates.filter((other) => other !== name);
    return others.at((Math.max(candidates.indexOf(name), 0) + shift) % others.length);
  }
  const giving = givers.map((name) => [name, partner(name, takers)]);
  const leftOut = takers.filter((name) => !giving.some(([, taker]) => taker === name));
  return [...giving, ...leftOut.map((name) => [partner(name, givers), name])];
}
