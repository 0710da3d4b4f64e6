// notices.mjs TRIPLE PACKAGE...: prints the licences of other people's work that is in these programs and beside them.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const [triple, ...programs] = process.argv.slice(2);
const LICENCE = /^(licen[sc]e|copying|copyright|notice|unlicense)/i;

const read = (file) => readFileSync(file, "utf8").replaceAll("\r", "").trim();
const cargo = (...args) =>
  execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: Infinity });

/** Those in a folder and in the folders just below it, where a crate keeps the C library that it bundles. */
function licencesIn(folder, depth = 1) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return depth > 0 && entry.name !== "src" ? licencesIn(path, depth - 1) : [];
    return LICENCE.test(entry.name) ? [read(path)] : [];
  });
}

function crates() {
  const chosen = programs.flatMap((name) => ["--package", name]);
  const tree = cargo("tree", ...chosen, "--target", triple, "--edges=normal,no-proc-macro", "--prefix=none");
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  const { packages } = JSON.parse(cargo("metadata", "--format-version=1", "--filter-platform", triple));
  return packages
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map(({ name, version, license, authors, manifest_path }) => ({
      name: `${name} ${version}`,
      terms: license,
      authors,
      texts: licencesIn(dirname(manifest_path)),
    }));
}

function screens() {
  return Object.entries(JSON.parse(read("ui/package-lock.json")).packages)
    .filter(([path, { dev, devOptional }]) => path && !dev && !devOptional && existsSync(join("ui", path)))
    .map(([path, { version, license }]) => ({
      name: `${path.split("node_modules/").at(-1)} ${version}`,
      terms: license,
      texts: licencesIn(join("ui", path), 0),
    }));
}

/** What no lock file lists. The compilers' packages have the notices of the C libraries that they link in. */
function others() {
  const fromDebian = (name) => [`/usr/share/doc/${name}/copyright`].filter(existsSync).map(read);
  return [
    {
      name: "all-MiniLM-L6-v2",
      terms: "Apache-2.0",
      authors: ["Sentence Transformers", "converted to ONNX by Xenova"],
    },
    { name: "Rust's standard library", terms: "MIT OR Apache-2.0", authors: ["The Rust Project Developers"] },
    { name: "SQLite", terms: "public domain" },
    triple.endsWith("musl") && { name: "musl", terms: "MIT", texts: fromDebian("musl") },
    triple.includes("windows") && [
      { name: "MinGW-w64 runtime", terms: "ZPL-2.1 and others", texts: fromDebian("mingw-w64-common") },
      { name: "WebView2Loader.dll", terms: "BSD-3-Clause", authors: ["Microsoft Corporation"] },
    ],
  ].flatMap((work) => work || []);
}

const works = [...others(), ...crates(), ...screens()];
const worksByText = new Map();
console.log("Baton includes these works. Each licence text that came with them follows, once.");
console.log("The source of each Rust crate and npm package is published under the name and version given.\n");
for (const { name, terms, authors = [], texts = [] } of works) {
  const credit = texts.length === 0 && authors.length > 0 ? ` (${authors.join(", ")})` : "";
  console.log(`${name}: ${terms ?? "see its text"}${credit}`);
  for (const text of new Set(texts)) worksByText.set(text, [...(worksByText.get(text) ?? []), name]);
}
for (const [text, names] of worksByText) console.log(`\n${"=".repeat(80)}\n${names.join(", ")}\n\n${text}`);
