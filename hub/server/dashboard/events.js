// Events, and what came of each.

import { ask, path } from "./api.js";
import { badge, button, code, facts, failure, fill, h, heading, toast } from "./dom.js";
import { clock } from "./format.js";
import { records } from "./records.js";
import { address } from "./rows.js";
import { select } from "./view.js";

const PAGE = 50;
const FILTERS = [
  ["", "All events", {}],
  ["pending", "Pending", { state: "pending" }],
  ["failed", "Failed", { failed: true }],
];
/** How a job can stand, with its tone. An event stands as the first that any of its jobs does. */
const TONES = {
  failed: "bad",
  retrying: "bad",
  waiting: "warn",
  pending: "warn",
  handled: "good",
  ignored: "plain",
};

export async function events(root, visitor, signal, asked) {
  const query = () => ({
    ...FILTERS.find(([name]) => name === asked.get("show"))?.[2],
    id: asked.get("id"),
  });
  if (asked.has("id")) asked.set("open", asked.get("id"));
  const found = records({
    route: "inbox",
    size: PAGE,
    empty: "No event matches. Services deliver their webhooks to /chatbot/TYPE/CONNECTOR.",
    time: (event) => event.received_at,
    draw: row,
    unsettled: () => true, // Any process may replay any event.
    asked,
    query,
    signal,
  });
  const all = h("a", { href: "#events" }, "Show all events");
  const control = asked.has("id") ? all : select(asked, "show", "Show", FILTERS, found.refilter);
  fill(root, heading("Events", control), h("div.card.flush", found.list), found.more);
  await found.start();
}

function standing({ state, error, approvals }) {
  if (state === "dead") return "failed";
  if (state === "done") return error ? "ignored" : "handled";
  if (approvals) return "waiting";
  return error && error.type !== "approval_required" ? "retrying" : "pending";
}

const hasFailed = (job) => ["failed", "retrying"].includes(standing(job));

function row({ jobs, state, ...event }, changed) {
  const retry = async () => {
    const after = await ask("POST", path`inbox/${event.id}/replay`);
    if (after.jobs.some(hasFailed)) toast("It failed again.", "bad");
    await changed();
  };
  const [idle, why] = event.actor.is_us
    ? ["ignored", "The hub itself did this, so it set nothing off."]
    : ["no match", "It matched no trigger or bot, so nothing was done."];
  const word = Object.keys(TONES).find((each) => jobs.some((job) => standing(job) === each));
  const summary = h(
    "summary.entry",
    h("time.muted", clock(event.received_at, { second: "2-digit" })),
    h("span.name", h("span.muted", event.connector, " "), h("code", event.name)),
    h(
      "span.muted.about",
      event.actor.name && h("span.who", h("bdi", event.actor.name), event.text && ":"),
      h("span", { dir: "auto" }, event.text?.slice(0, 200)),
    ),
    h("span.wide"),
    badge(word ?? idle, TONES[word]),
  );
  const body = h(
    "div.stack",
    jobs.length ? jobs.map(jobPart) : h("p", why),
    h("div.actions", jobs.some(hasFailed) && button("Retry", retry)),
    facts({ Event: event.id }),
    h("details", h("summary", "The whole event"), code(event)),
  );
  return h("details", summary, body);
}

const ONLY_LOOKS =
  "Retry only looks for that write. If it never appears, make the change by hand and retry, or" +
  " run `nikhub events replay ID --again` on the server to repeat all the event's writes.";

const advised = (error) => (error.type === "outcome_unknown" ? { ...error, hint: ONLY_LOOKS } : error);

function jobPart(job) {
  const word = standing(job);
  const tried = job.attempts === 1 ? "It was tried once." : `It was tried ${job.attempts} times.`;
  const next = job.retry_at
    ? `${tried} The next attempt is at ${clock(job.retry_at, { second: "2-digit" })}.`
    : "It is being tried again now.";
  const outlook = { retrying: next, failed: `${tried} It will not be tried again by itself.` };
  return h(
    "section.job",
    h(
      "p.actions",
      h("strong", [job.handler, job.task].filter(Boolean).join(" ")),
      badge(word, TONES[word]),
      h("a", { href: address("log", { job: job.id }) }, "Show its calls"),
      word === "waiting" && h("a", { href: "#approvals" }, "Open approvals"),
    ),
    hasFailed(job) && [job.error && failure(advised(job.error)), h("p", outlook[word])],
    ["waiting", "ignored"].includes(word) && h("p", job.error?.message),
  );
}
