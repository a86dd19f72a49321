// One tool's form, and what came of running it.

import { ask, call, CONFLICT, path } from "./api.js";
import { change } from "./change.js";
import { badge, button, failure, fill, h, notice, once } from "./dom.js";
import { schemaForm } from "./form.js";
import { duration } from "./format.js";
import { resultData } from "./readable.js";
import { writesOf } from "./repeats.js";

const LOST = "Press Run again to find out what happened. The write is not sent twice.";
const UNKNOWN = "Press Run to look for it again. That does not send it twice.";
const REPEATED = "This is the result of the earlier run. To repeat the write, press Send again.";
const PICTURES = /^image\/(png|jpeg|gif|webp)$/;

/** By tool, what was typed and what came of it. It lasts until a reload. */
const drafts = new Map();

export const forgetDrafts = () => drafts.clear();

export function kind({ annotations }) {
  if (annotations.readOnlyHint) return badge("read");
  return annotations.destructiveHint ? badge("destructive", "bad") : badge("write", "warn");
}

export function trial(tool, visitor) {
  const draft = drafts.get(tool.name) ?? { writes: writesOf(visitor.user, tool.name) };
  drafts.set(tool.name, draft);
  const isWrite = !tool.annotations.readOnlyHint;
  const form = schemaForm(tool.inputSchema, { texts: draft.texts });
  const output = h("section.card.stack", { "aria-label": "Result", "aria-live": "polite" });
  let offer;
  const run = async (args, dryRun, name = tool.name) => {
    fill(output, h("p.muted", "Calling…"));
    const typed = draft.texts;
    const { key, isRepeat } = isWrite && !dryRun ? draft.writes.begin(args) : {};
    const result = await call(path`tools/${name}`, args, { dryRun }, key).catch((error) => ({
      error: { message: error.message, hint: key && LOST },
      meta: { is_lost: true },
    }));
    if (key && result.success) draft.writes.settled(args);
    if (key && !result.meta.is_lost) await supersede(result.meta.approval?.id, args);
    draft.last = { result, args, dryRun, isRepeat, typed };
    draft.present().scrollIntoView({ block: "nearest" }); // The form may have been drawn again.
  };
  /** A write that waits for approval is withdrawn once a corrected one has taken its place. */
  const supersede = async (id, args) => {
    const old = draft.waiting;
    draft.waiting = id && { id, text: JSON.stringify(args) };
    if (old && old.text !== JSON.stringify(args) && visitor.person)
      await ask("POST", path`approvals/${old.id}/deny`).catch(() => {}); // It may be decided.
  };
  draft.present = () => {
    const { result, args, dryRun, isRepeat, typed } = draft.last;
    const { approval, replayed } = result.meta;
    const approve = async () => {
      // If it has been decided elsewhere, the run says how.
      await ask("POST", path`approvals/${approval.id}/approve`).catch((error) => {
        if (error.status !== CONFLICT) throw error;
      });
      await run(args, dryRun);
    };
    const again = () => {
      draft.writes.forget(args);
      return run(args);
    };
    const isStuck = isRepeat && ["outcome_unknown", "conflict"].includes(result.error?.type);
    offer = [
      approval && visitor.person && button("Approve and run", approve, "danger"),
      (replayed || isStuck) && button("Send again", again, "danger"),
    ].filter(Boolean);
    const next = () => run({ cursor: result.next }, null, "hub_more");
    const actions = h("div.actions.pinned", offer, result.next && button("Next page", next));
    fill(output, outcome(result), actions);
    if (typed !== draft.texts) withdraw();
    return output;
  };
  /** These buttons would send what the form no longer says. */
  const withdraw = () => {
    if (offer?.length) fill(output, notice("plain", "The form has changed. Press Run again."));
    offer = null;
  };
  const oninput = () => {
    draft.texts = form.texts();
    withdraw();
  };
  const onsubmit = once(
    ({ submitter }) => run(form.read(), submitter.name === "preview" || null),
    (error) => fill(output, failure(error)).scrollIntoView({ block: "nearest" }),
  );
  if (draft.last) draft.present();
  // Enter presses the first button, so it never sends a write.
  const preview = isWrite && h("button.plain", { name: "preview" }, "Preview");
  return [
    h(
      "form.card.stack",
      { onsubmit, oninput, novalidate: tool.takes_links },
      h("header", h("h2", { tabindex: -1 }, h("code", tool.name)), kind(tool)),
      h("p.muted", tool.description),
      tool.takes_links && h("p.muted", "A link in the first field stands for all that it names."),
      form.elements,
      h("div.actions", preview, h("button.primary", "Run")),
    ),
    output,
  ];
}

function verdict({ error, meta }) {
  if (meta.is_lost || error?.type === "outcome_unknown") return badge("outcome unknown", "warn");
  if (meta.partial) return badge("partly applied", "warn");
  if (error) return badge("failed", "bad");
  if (meta.preview) return badge("preview");
  return badge(meta.replayed ? "already sent" : "done", "good");
}

/** The server speaks of idempotency keys, which the page keeps out of sight. */
const keyless = (text) =>
  text
    .split(/(?<=\.) /)
    .filter((sentence) => !/\b(this|new|same|idempotency) key\b/i.test(sentence))
    .join(" ");

const advice = ({ type, hint }) =>
  [keyless(hint ?? ""), type === "outcome_unknown" && UNKNOWN].filter(Boolean).join(" ");

function outcome({ data, error, meta, images = [] }) {
  if (meta.approval)
    return [
      notice("warn", `This needs approval. ${meta.approval.reason}`),
      change(meta.approval.preview, true),
    ];
  const cost =
    meta.ms != null && `${duration(meta.ms)} · requests: ${meta.requests} · cache: ${meta.cache}`;
  const picture = ({ mime_type, data }) =>
    PICTURES.test(mime_type) &&
    h("img", { src: `data:${mime_type};base64,${data}`, alt: "The tool's picture" });
  return [
    h("header", h("span.muted", cost), verdict({ error, meta })),
    error && notice("bad", error.message, advice(error)),
    meta.replayed && !error && notice("plain", REPEATED),
    meta.notes?.map(keyless).map((note) => note && notice("plain", note)),
    data != null && (meta.preview && data.target ? change(data) : resultData(data)),
    images.map(picture),
  ];
}
