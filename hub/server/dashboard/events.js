// Webhook events, and what came of each.

import { ask, follow, get, newest, path } from "./api.js";
import {
  badge,
  button,
  choice,
  code,
  facts,
  fill,
  h,
  heading,
  notice,
  reported,
  sync,
} from "./dom.js";
import { clock } from "./format.js";

const PAGE = 50;
const STATES = { done: ["handled", "good"], pending: ["pending", "warn"], dead: ["failed", "bad"] };

export async function events(root, visitor, signal) {
  const list = h("div.rows", {
    "data-empty": "No events. Services deliver them to /chatbot/TYPE/CONNECTOR.",
  });
  let unsettled = false;
  const load = newest(
    () => get("inbox", { limit: PAGE, state: state.value }),
    (found) => {
      unsettled = state.value !== "" || found.some((event) => event.state === "pending");
      sync(
        list,
        found.reverse(),
        ({ id }) => id,
        (event) => row(event, load),
      );
    },
  );
  const options = [
    ["", "All events"],
    ["pending", "Pending"],
    ["dead", "Failed"],
  ];
  const state = choice(options, { "aria-label": "Show", onchange: reported(load) });
  fill(root, heading("Events", state), h("div.card.flush", list));
  await follow("inbox", signal, load, () => unsettled);
}

function row({ jobs, state, ...event }, changed) {
  const retry = async () => {
    await ask("POST", path`inbox/${event.id}/replay`);
    await changed();
  };
  const named = (job) => [job.handler, job.task].filter(Boolean).join(" ");
  const summary = h(
    "summary.entry",
    h("time.muted", clock(event.received_at, { second: "2-digit" })),
    h("code", event.name),
    h("span.muted.about", [event.actor.name, event.text].filter(Boolean).join(": ").slice(0, 200)),
    h("span.muted.wide", event.connector),
    badge(...STATES[state]),
  );
  const body = h(
    "div.stack",
    jobs.map(
      (job) => job.error && notice("bad", `${named(job)}: ${job.error.message}`, job.error.hint),
    ),
    facts({ Jobs: jobs.map((job) => `${named(job)} (${STATES[job.state][0]})`).join(", ") }),
    code(event),
    h("div.actions", state === "dead" && button("Retry failed jobs", retry)),
  );
  return h("details", summary, body);
}
