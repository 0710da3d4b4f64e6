// A morning's conversations in two projects, one in each state.

import { Chat, repository } from "./chat.js";

const CUT_OFF = "Make the uploader retry on 503, with jitter. Leave the public API alone.";
const WORKING = "Show the delivery date on the order page, in the customer's time zone";

export function playMorning(store) {
  store.baton(["setup", "claude", "codex", "gemini", "--yes"]);
  const shop = repository(store.machine, "shop", "order-page");
  const billing = repository(store.machine, "billing");
  const chat = (folder, minutes) => new Chat(store.machine, folder).minutesAgo(minutes);

  chat(shop, 1500).asks("Upgrade the image library and fix what breaks").edits("package.json");
  chat(billing, 200)
    .asks("Round each invoice line half to even, as the tax office does")
    .edits("src/rounding.rs")
    .runs("cargo test rounding", 0)
    .finishes("Lines now round half to even.");
  chat(billing, 25)
    .asks(CUT_OFF)
    .says("I'll wrap the request in a retry loop, and keep the signatures as they are.")
    .plans("Fix test_gives_up", "Update the changelog")
    .edits("src/upload.rs")
    .edits("src/backoff.rs")
    .minutesAgo(6)
    .runs("cargo test -p uploader", 101)
    .says("The backoff is in. One test still expects the old delay, so I'll fix that next.")
    .hitsRateLimit();
  chat(shop, 0)
    .isPrompted("Translate the checkout into Portuguese, including the error messages")
    .edits("locales/pt.json")
    .edits("src/order/Summary.tsx")
    .runs("npm run lint", 0)
    .finishes("The checkout is translated. Should the emails follow?");
  chat(shop, 0)
    .isPrompted(WORKING)
    .edits("src/order/dates.ts")
    .runs("npm test -- order", 0)
    .edits("src/order/Summary.tsx")
    .says("The date is formatted. Now I'll place it under the address.");
  for (const cwd of [shop, billing]) store.baton(["conversation", "list"], { cwd });
}

/** The stops of a tour of Now, on a store where `playMorning` has run. */
export const NOW_TOUR = {
  async now({ go, choose }) {
    await go("Now");
    await choose("Conversations", CUT_OFF);
  },
  "now-continue": ({ button }) => button("Continue in…").click(),
  "now-command": ({ button }) => button("Copy command: Gemini CLI").click(),
  "now-brief": ({ button }) => button("Brief for a successor").click(),
  async "now-same-file"({ go, choose }) {
    await go("Now");
    await choose("Conversations", WORKING);
  },
};
