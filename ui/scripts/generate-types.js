// Writes src/generated from the operation table, so that a change there is a type error here.

import { execFileSync } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const folder = new URL("../src/generated/", import.meta.url);
const schemas = execFileSync("cargo", ["run", "--quiet", "--example", "schemas"], {
  cwd: new URL("../..", import.meta.url),
  stdio: ["ignore", "pipe", "inherit"],
});

await mkdir(folder, { recursive: true });
for (const [name, schema] of Object.entries(JSON.parse(schemas))) {
  const types = await compile(schema, name, {
    additionalProperties: false,
    bannerComment: "// Generated from crates/api by `npm run generate`.",
    unreachableDefinitions: true,
  });
  await writeFile(new URL(`${name.toLowerCase()}.ts`, folder), types);
}
