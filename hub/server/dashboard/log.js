// The call log as it grows, with undo.

import { ask, call, Failure, follow, get, newest, path } from "./api.js";
import { change } from "./change.js";
import {
  badge,
  button,
  choice,
  code,
  dialog,
  facts,
  failure,
  fill,
  h,
  heading,
  notice,
  reported,
  sync,
  toast,
} from "./dom.js";
import { clock, duration } from "./format.js";

const PAGE = 100;
const FILTERS = [
  ["", "All calls"],
  ["writes=true", "Writes"],
  ["outcome=failed", "Failed"],
  ["outcome=unknown", "Outcome unknown"],
];
const TONES = {
  ok: "good",
  failed: "bad",
  denied: "bad",
  unknown: "warn",
  partial: "warn",
  pending: "warn",
};

export async function log(root, visitor, signal) {
  const calls = callList(visitor);
  let limit = PAGE;
  const load = newest(
    () => {
      const filter = Object.fromEntries(new URLSearchParams(kind.value));
      return get("log", { limit, tool: tool.value.trim() && `*${tool.value.trim()}*`, ...filter });
    },
    (entries) => {
      calls.show(entries);
      older.hidden = entries.length < limit;
    },
  );
  const tool = h("input", {
    type: "search",
    "aria-label": "Tool",
    placeholder: "Filter by tool",
    oninput: reported(load),
  });
  const kind = choice(FILTERS, { "aria-label": "Show", onchange: reported(load) });
  const older = button("Show older calls", () => load((limit += PAGE)));
  fill(
    root,
    heading("Log", tool, kind),
    h("div.card.flush", calls.element),
    h("div.actions", older),
  );
  await follow("log", signal, load);
}

/** A list of log entries, newest first. */
export function callList(visitor) {
  const element = h("div.rows", { "data-empty": "No calls." });
  const show = (entries) => {
    const undone = new Set(
      entries.filter((each) => each.digest && each.outcome === "ok").map((each) => each.undoes),
    );
    const marked = entries.map((entry) => ({ ...entry, undone: undone.has(entry.id) })).reverse();
    sync(
      element,
      marked,
      ({ id }) => id,
      (entry) => row(entry, visitor),
    );
  };
  return { element, show };
}

function row(entry, visitor) {
  const { decision, outcome, undone } = entry;
  const state = undone ? "undone" : ["allowed", "approved"].includes(decision) ? outcome : decision;
  const about =
    entry.change?.target ??
    entry.error?.message ??
    Object.values(entry.args ?? {})
      .map(brief)
      .join(" ");
  const canUndo = entry.undo && outcome === "ok" && !undone && !visitor.read_only;
  const summary = h(
    "summary.entry",
    h("time.muted", clock(entry.at, { second: "2-digit" })),
    h("code", entry.tool),
    h("span.muted.about", entry.writes && badge(entry.undoes ? "undo" : "write"), about),
    h("span.muted.wide", duration(entry.ms)),
    badge(state, TONES[state]),
  );
  const body = h(
    "div.stack",
    entry.error && decision !== "pending" && failure(entry.error),
    entry.change ? change(entry.change) : code(entry.args),
    facts({
      Call: entry.id,
      Through: entry.interface,
      Session: entry.session,
      Decision: decision,
      Requests: `${entry.requests}`,
    }),
    h("div.actions", canUndo && button("Undo", () => undo(entry))),
  );
  return h("details", summary, body);
}

const brief = (value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 200);

/** Show what an undo would change. If the rules want an approval too, the dialog asks for it. */
async function undo({ id }) {
  const route = path`log/${id}/undo`;
  const planned = await ask("POST", route, undefined, { dryRun: true });
  const content = h("div.stack", change(planned.data));
  let approval;
  dialog({
    title: "Undo this write?",
    content,
    action: "Undo",
    kind: "danger",
    async submit() {
      if (approval) await ask("POST", path`approvals/${approval.id}/approve`);
      const { error, meta } = await call(route);
      approval = meta.approval;
      if (approval) {
        fill(
          content,
          notice("warn", approval.reason, "Press Undo again to approve it."),
          change(approval.preview, true),
        );
        return false;
      }
      if (error) throw new Failure(error);
      toast(meta.preview ? "The hub is in plan mode, so nothing was sent." : "Undone.");
    },
  });
}
