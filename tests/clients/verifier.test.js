import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Sandbox, patiently } from "./sandbox.js";
import { verify } from "./verifier.js";

/** Two work items, one of them written with a key that is then revoked. Gives that one's id. */
async function writeHistory(sandbox) {
  const notes = { session_id: "task", token_budget: 800, objective: 'Say "héllo"\n\u0007\u007f\u2028😀' };
  sandbox.baton("call", "session_checkpoint", JSON.stringify(notes));
  const { key } = sandbox.baton("agent", "add", "bot");
  const checkpoint = async () => {
    const response = await fetch(new URL("/v1/session_checkpoint", sandbox.baton("status").url), {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify(notes),
    });
    assert.ok(response.ok);
    return (await response.json()).work_id;
  };
  await checkpoint();
  const work = await checkpoint();
  sandbox.baton("agent", "revoke", "bot");
  return work;
}

function* damaged(text) {
  const lines = text.split(/(?<=\n)/);
  for (let at = 0; at < lines.length; at++) {
    yield lines.toSpliced(at, 1).join("");
    yield lines.toSpliced(at, 0, lines[at]).join("");
    yield lines.with(at, lines[at].replace(":", ": ")).join("");
    yield lines.slice(0, at).join("");
    if (at > 0) yield lines.toSpliced(at - 1, 2, lines[at], lines[at - 1]).join("");
  }
  const bytes = Buffer.from(text);
  for (let at = bytes.length - 1; at >= 0; at -= 211) yield bytes.with(at, bytes[at] ^ 1);
}

test("a verifier that follows docs/format.md agrees with baton verify", patiently, async (t) => {
  const sandbox = new Sandbox(t);
  const work = await writeHistory(sandbox);
  const file = join(sandbox.home, "export.jsonl");

  for (const scope of [[], ["--work", work]]) {
    sandbox.baton("export", file, ...scope);
    const text = readFileSync(file, "utf8");
    for (const good of [text, `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`]) {
      sandbox.write("export.jsonl", good);
      const { entries, withheld, exported_by, signers } = sandbox.baton("verify", file);
      assert.deepEqual(verify(readFileSync(file)), { entries, withheld, exported_by, signers });
      assert.equal(withheld > 0, scope.length > 0);
    }
    for (const bad of damaged(text)) {
      sandbox.write("export.jsonl", bad);
      assert.throws(() => sandbox.baton("verify", file), { status: 1 });
      assert.throws(() => verify(readFileSync(file)));
    }
  }
});
