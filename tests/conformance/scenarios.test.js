// The conformance scenarios that apply to Baton. The others need sessions, resources, or tools that only a fixture has.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Sandbox, patiently } from "../clients/sandbox.js";
import { forward } from "./forwarder.js";
import { run } from "./tools.js";

const BOTH = ["tools-list", "prompts-list", "dns-rebinding-protection"];
const SCENARIOS = {
  "2025-11-25": [...BOTH, "server-initialize", "ping"],
  "2026-07-28": [...BOTH, "server-stateless", "server-sse-multiple-streams", "http-header-validation", "caching"],
};

/** Checks that cannot pass here, by scenario. One that does pass fails the test, so that the list stays true. */
const NOT_APPLICABLE = {
  // These call a fixture's tools.
  "server-stateless": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
  ],
  // These list resources, which Baton does not offer.
  caching: ["sep-2549-resources-list-caching-hints", "sep-2549-resources-templates-list-caching-hints"],
};

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  test(`revision ${revision}`, async (t) => {
    const sandbox = new Sandbox(t);
    const url = await forward(sandbox);

    for (const scenario of scenarios) {
      await t.test(scenario, patiently, async (t) => {
        const folder = join(sandbox.home, scenario);
        const { stdout, stderr } = await run(sandbox, "conformance", [
          "server",
          ...["--url", url, "--scenario", scenario, "--spec-version", revision],
          ...["--timeout", String(patiently.timeout), "--output-dir", folder],
        ]);
        const checks = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0], "checks.json"), "utf8"));
        const ids = (...statuses) => checks.filter((check) => statuses.includes(check.status)).map(({ id }) => id);

        assert.deepEqual(ids("FAILURE", "WARNING"), NOT_APPLICABLE[scenario] ?? [], stdout + stderr);
        t.diagnostic(`${ids("SUCCESS").length} checks passed`);
        assert.notDeepEqual(ids("SUCCESS"), [], stdout);
      });
    }
  });
}
