// Every screen, on the demo store. Each stop carries on from the one before. Only Devices changes anything: it starts syncing.

const PASSKEYS = "Let customers sign in with a passkey";

export const TOUR = {
  async work({ go, button, choose }) {
    await go("Work");
    await button("Items").click();
    await choose("Work", PASSKEYS);
  },
  "work-changes": ({ button }) => button("Changes").click(),
  "work-brief": ({ button }) => button("Brief").click(),
  "work-standing": ({ button }) => button("Standing").click(),
  "work-merge": ({ choose }) => choose("Work", "Upgrade to Postgres 17"),
  "work-fork": ({ choose }) => choose("Work", "Fix rounding"),
  "work-hand-off": ({ button }) => button("Hand off").click(),
  async "work-log"({ button }) {
    await button("Cancel").click();
    await button("Log").click();
  },
  async "work-saved"({ button, list }) {
    await button("Saved sessions").click();
    await list("Saved sessions")
      .getByRole("link", { name: /passkeys.*claude/ })
      .click();
  },
  "review-approval": ({ go }) => go("Review"),
  "review-quarantine": ({ list }) => list("Review items").getByRole("link", { name: "Quarantined" }).click(),
  "review-fork": ({ choose }) => choose("Review items", "Fix rounding"),
  "review-contradiction": ({ choose }) => choose("Review items", "refunds window"),
  async "artefacts-text"({ go, choose }) {
    await go("Artefacts");
    await choose("Artefacts", "npm test");
  },
  "artefacts-json": ({ choose }) => choose("Artefacts", "pgbench"),
  "artefacts-image": ({ choose }) => choose("Artefacts", "page-weight"),
  async "memory-fact"({ go, page, choose }) {
    await go("Memory");
    await page.getByRole("searchbox").fill("node");
    await choose("Facts", "runtime · node");
    await page.getByRole("searchbox").clear();
  },
  async "memory-as-of"({ page }) {
    await page.getByLabel("As of").selectOption("as_of");
    await page.getByLabel("Time").fill("2025-06-01T12:00");
  },
  "memory-decision": ({ button }) => button("Decisions").click(),
  "memory-case": ({ button }) => button("Cases").click(),
  async "memory-constraints"({ button, page }) {
    await button("Constraints").click();
    await page.getByLabel("Workspace", { exact: true }).selectOption({ label: "storefront" });
    await page.getByLabel("Try a command").fill("git push --force origin main");
  },
  "memory-add-constraint": ({ button }) => button("Add a constraint").click(),
  async "workspaces-ready"({ go, button, choose }) {
    await button("Cancel").click();
    await go("Workspaces");
    await choose("Workspaces", "tide-tables");
  },
  "workspaces-quarantine": ({ choose }) => choose("Workspaces", "field-sensors"),
  async devices({ go, button, page, store }) {
    await go("Devices");
    await button("Start syncing…").click();
    await page.getByLabel("A folder's whole path").fill(store.directory("stick"));
    await button("Start").click();
    await button("Done").click();
  },
  "settings-clients": ({ go }) => go("Settings"),
  async "settings-agents"({ button, list }) {
    await button("Agents and keys").click();
    await list("Agents").getByRole("button", { name: "codex" }).click();
  },
  "settings-audit": ({ button }) => button("Who received what").click(),
  "settings-machine": ({ button }) => button("This machine").click(),
  async palette({ page }) {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill("postgres");
  },
};

/** Every screen of a store that holds nothing. */
export const EMPTY_TOUR = Object.fromEntries(
  ["Now", "Review", "Artefacts", "Memory", "Workspaces", "Devices", "Work"].map((screen) => [
    `empty-${screen.toLowerCase()}`,
    ({ go }) => go(screen),
  ]),
);

export const THEMES = ["light", "dark"];

export const WIDE = { width: 1280, height: 800 };
/** Half a laptop's screen. */
export const NARROW = { width: 640, height: 800 };
