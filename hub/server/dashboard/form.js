// A form made from a JSON Schema. A field left empty is not given.

import { Failure } from "./api.js";
import { choice, h } from "./dom.js";

const PROSE = /^(body|text|content|comment|message|markdown)$/;
const MOST_IN_VIEW = 8;

/** With `folded`, or in a long form, the optional fields lie under "More options". */
export function schemaForm({ properties = {}, required = [] }, { folded = false } = {}) {
  const fields = Object.entries(properties).map(([name, schema]) =>
    field(name, schema, required.includes(name)),
  );
  const room = folded ? 0 : MOST_IN_VIEW;
  const ordered = fields.toSorted((a, b) => b.input.required - a.input.required);
  const inView = ordered.filter(({ input }, place) => input.required || place < room);
  const rest = ordered.slice(inView.length);
  const grid = (some) =>
    some.length > 0 &&
    h(
      "div.fields",
      some.map(({ label }) => label),
    );
  return {
    elements: [
      grid(inView),
      rest.length > 0 && h("details", h("summary", "More options"), grid(rest)),
    ],
    read: () =>
      Object.fromEntries(fields.filter(({ input }) => input.value).map(({ entry }) => entry())),
  };
}

function field(name, schema, required) {
  const { input, parse, note } = control(name, schema);
  Object.assign(input, { name, required, spellcheck: false, autocapitalize: "off" });
  if (schema.default != null) input.placeholder = [schema.default].flat().join("\n");
  const help = [schema.description, note].filter(Boolean).join(" · ");
  const label = h(
    "label",
    h("span", name, required && h("span.muted", " *")),
    input,
    help && h("small", help),
  );
  const entry = () => {
    try {
      return [name, parse(input.value)];
    } catch {
      throw new Failure({ message: `${name} is not valid JSON.` });
    }
  };
  return { input, label, entry };
}

function control(name, schema) {
  const options = schema.enum ?? (schema.type === "boolean" && [true, false]);
  const lines = h("textarea", { rows: 2 });
  if (options) {
    const unset = ["", schema.default == null ? "" : `default (${schema.default})`];
    return {
      input: choice([unset, ...options.map((each) => [JSON.stringify(each), String(each)])]),
      parse: JSON.parse,
    };
  }
  if (["integer", "number"].includes(schema.type)) {
    const step = schema.type === "integer" ? 1 : "any";
    // The server reads a number from its digits, so one too long for JavaScript stays whole.
    return {
      input: h("input", { type: "number", step, min: schema.minimum, max: schema.maximum }),
      parse: (text) => (Math.abs(text) <= Number.MAX_SAFE_INTEGER ? Number(text) : text),
    };
  }
  if (schema.type === "array" && schema.items?.type === "string") {
    const parse = (text) =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    return { input: lines, parse, note: "One a line" };
  }
  if (["array", "object"].includes(schema.type))
    return { input: lines, parse: JSON.parse, note: "JSON" };
  if (schema.type === "string")
    return {
      input: PROSE.test(name) ? h("textarea.prose", { rows: 3 }) : h("input"),
      parse: String,
    };
  return { input: h("input"), parse: (text) => (/^\s*[[{]/.test(text) ? JSON.parse(text) : text) };
}
