// A write's before-and-after.

import { code, h } from "./dom.js";

/** Characters that would hide or reorder what a person is asked to approve. */
const UNSEEN =
  /[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

function text(value) {
  const plain = typeof value === "string" && value ? value : JSON.stringify(value);
  return plain.replace(UNSEEN, (found) => `\\u{${found.codePointAt(0).toString(16)}}`);
}

/** `inFull` unfolds the arguments, which may hold more than the fields that change. */
export function change({ target, before, after, args }, inFull = false) {
  const sides = [
    ["Before", "del", before],
    ["After", "ins", after],
  ].filter(([, , values]) => values);
  const cell = (name, [, mark, values]) =>
    h("td", Object.hasOwn(values, name) && h(mark, text(values[name])));
  const row = (name) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      sides.map((side) => cell(name, side)),
    );
  const titles = h(
    "tr",
    h("td"),
    sides.map(([title]) => h("th", { scope: "col" }, title)),
  );
  return h(
    "div.change",
    h("p", h("span.muted", "On "), h("strong", text(target))),
    sides.length > 0 && h("table", titles, Object.keys(after ?? before).map(row)),
    h(
      "details",
      { open: inFull || !sides.length },
      h("summary", "Arguments"),
      code(text(JSON.stringify(args, null, 2))),
    ),
  );
}
