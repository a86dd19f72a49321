// The call log as it grows.

import { change } from "./change.js";
import { badge, button, code, facts, failure, fill, h, heading } from "./dom.js";
import { clock, duration } from "./format.js";
import { records } from "./records.js";
import { address } from "./rows.js";
import { undo } from "./undo.js";
import { searchField, select } from "./view.js";

const PAGE = 100;
const FILTERS = [
  ["", "All calls", {}],
  ["writes", "Writes", { sent: true }],
  ["failed", "Failed", { state: "failed" }],
  ["unknown", "Outcome unknown", { state: "unknown" }],
  ["partial", "Partly applied", { state: "partial" }],
  ["pending", "Pending", { state: "pending" }],
  ["denied", "Denied", { state: "denied" }],
  ["undone", "Undone", { state: "undone" }],
  ["partly_undone", "Partly undone", { state: "partly_undone" }],
];
/** Each state's tone, and what it means where its name does not say. */
const STATES = {
  ok: ["good"],
  failed: ["bad"],
  denied: ["bad", "It was not sent."],
  unknown: ["warn", "It may have been applied. Look before you send it again."],
  partial: ["warn", "A part of it was applied."],
  partly_undone: ["warn", "An undo of it did not finish, so some or all of it may remain."],
  pending: ["warn", "It waits for approval, and has not been sent."],
  approved: ["plain", "This call sent nothing. The one that repeats it has a row of its own."],
  expired: ["plain", "Nobody decided in time, so it was not sent."],
  withdrawn: ["plain", "Its job stopped asking for approval, so it was not sent."],
  asked: ["plain", "It asked for approval and sent nothing. The decision is no longer stored."],
  previewed: ["plain", "Nothing was sent."],
  replayed: ["plain", "It repeats an earlier call, so nothing was sent again."],
};

export async function log(root, visitor, signal, asked) {
  const query = () => ({
    ...FILTERS.find(([name]) => name === asked.get("show"))?.[2],
    search: asked.get("search"),
    job: asked.get("job"),
  });
  const calls = callList(visitor, { size: PAGE, empty: "No call matches.", asked, query, signal });
  const job = asked.get("job");
  const scope =
    job &&
    h(
      "p.muted",
      "These are the calls of one job of ",
      h("a", { href: eventOf(job) }, "an event"),
      ". ",
      h("a", { href: "#log" }, "Show all calls"),
    );
  const controls = [
    searchField(asked, "search", "Target, words or id", calls.refilter),
    select(asked, "show", "Show", FILTERS, calls.refilter),
  ];
  fill(root, heading("Log", controls), scope, h("div.card.flush", calls.list), calls.more);
  await calls.start();
}

/** A list of log entries, newest first. The options are those of `records`. */
export const callList = (visitor, options) =>
  records({
    route: "log",
    time: ({ at }) => at,
    draw: (entry, changed) => row(entry, visitor, changed),
    // A decision or an expiry adds no row.
    unsettled: (entries) =>
      options.query?.().state === "denied" || entries.some(({ state }) => state === "pending"),
    ...options,
  });

/** A job's id begins with its event's. */
const eventOf = (job) => address("events", { id: job.replace(/:\d+$/, "") });

const callLink = (id) => id && h("a", { href: address("log", { search: id, open: id }) }, id);

const brief = (value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 200);

function row(entry, visitor, changed) {
  const { state, digest: wasSent } = entry;
  const [tone, meaning] = STATES[state] ?? ["plain"];
  const error = entry.decision === "pending" ? null : entry.error;
  const about = entry.change?.target ?? error?.message;
  const parts = about ? [about] : Object.values(entry.args ?? {}).map(brief);
  const summary = h(
    "summary.entry",
    h("time.muted", clock(entry.at, { second: "2-digit" })),
    h("code", entry.tool),
    h(
      "span.muted.about",
      wasSent && badge(entry.undoes ? "undo" : "write"),
      h("span", { dir: "auto" }, parts.length === 1 ? parts : parts.map((p) => [h("bdi", p), " "])),
    ),
    h("span.muted.wide", duration(entry.ms)),
    badge(state.replace("_", " "), tone),
  );
  const mayBeUndone = state === "unknown" && entry.undo; // A bulk edit, for the items that are known.
  const landed = wasSent && (["ok", "partial", "partly_undone"].includes(state) || mayBeUndone);
  const body = h(
    "div.stack",
    meaning && h("p", meaning),
    error && failure(error),
    entry.change ? change(entry.change) : code(entry.args),
    facts({
      Call: entry.id,
      Undoes: callLink(entry.undoes),
      "Undone by": callLink(entry.undone_by),
      Job: entry.job && visitor.operator && h("a", { href: eventOf(entry.job) }, entry.job),
      Approval: entry.approval,
      Through: entry.interface,
      Session: entry.session,
      Requests: `${entry.requests}`,
    }),
    landed && !entry.undo && h("p.muted", "This write cannot be undone from here."),
    h(
      "div.actions",
      landed && entry.undo && !visitor.read_only && button("Undo", () => undo(entry, changed)),
      state === "pending" && h("a", { href: "#approvals" }, "Open approvals"),
    ),
  );
  return h("details", summary, body);
}
