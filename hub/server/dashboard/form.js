// A form made from a JSON Schema. A field left empty is not given.

import { Failure } from "./api.js";
import { choice, h } from "./dom.js";

const PROSE = /^(body|text|content|comment|description|message|markdown)$/;
const MOST_IN_VIEW = 8;
const MOST_ROWS = 12;

/** The fields named in `main`, or else the first few, are in view. The rest are folded.
 *
 * `values` fills it in from JSON, and `texts` from what was typed earlier.
 */
export function schemaForm({ properties = {}, required = [] }, { main, values, texts } = {}) {
  const fields = Object.entries(properties).map(([name, schema]) =>
    field(name, schema, required.includes(name), texts?.[name], values?.[name]),
  );
  const ordered = fields.toSorted((a, b) => b.input.required - a.input.required);
  const isMain = ({ input }, place) => (main ? main.includes(input.name) : place < MOST_IN_VIEW);
  const inView = ordered.filter((each, at) => each.input.required || isMain(each, at));
  const rest = ordered.filter((each) => !inView.includes(each));
  const grid = (some) =>
    some.length > 0 &&
    h(
      "div.fields",
      some.map(({ label }) => label),
    );
  const open = rest.some(({ input }) => input.value);
  const entries = (some) => Object.fromEntries(some.map(({ entry }) => entry()));
  return {
    elements: [
      grid(inView),
      rest.length > 0 && h("details", { open }, h("summary", "More options"), grid(rest)),
    ],
    read: () => entries(fields.filter(({ input }) => input.value)),
    /** The fields that were edited. One that was emptied is null. */
    changes: () => entries(fields.filter(({ input, initial }) => input.value !== initial)),
    texts: () => Object.fromEntries(fields.map(({ input }) => [input.name, input.value])),
  };
}

function field(name, schema, required, text, value) {
  const { input, parse, note, write = asText } = control(name, schema);
  Object.assign(input, { name, required, spellcheck: false, autocapitalize: "off" });
  input.value = text ?? (value == null ? "" : write(value));
  if (schema.default != null) input.placeholder = [schema.default].flat().join("\n");
  if (input.rows) growing(input);
  const help = [schema.description, note].filter(Boolean).join(" · ");
  const label = h(
    "label",
    h("span", name, required && h("span.muted", " *")),
    input,
    help && h("small", help),
  );
  const entry = () => {
    try {
      return [name, input.value ? parse(input.value) : null];
    } catch {
      throw new Failure({ message: `${name} is not valid JSON.` });
    }
  };
  return { input, label, entry, initial: input.value };
}

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function growing(area) {
  const least = area.rows;
  const fit = () => (area.rows = Math.min(MOST_ROWS, Math.max(least, area.value.split("\n").length)));
  area.addEventListener("input", fit);
  fit();
}

/** It acts as an input does, but an input would join pasted lines into one. */
function line() {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    const { form } = event.target;
    form.requestSubmit(form.querySelector("button:not([type=button])"));
  };
  return h("textarea.line", { rows: 1, onkeydown });
}

function control(name, schema) {
  const options = schema.enum ?? (schema.type === "boolean" && [true, false]);
  const lines = h("textarea", { rows: 2 });
  if (options) {
    const unset = ["", schema.default == null ? "" : `default (${schema.default})`];
    return {
      input: choice([unset, ...options.map((each) => [JSON.stringify(each), String(each)])]),
      parse: JSON.parse,
      write: JSON.stringify,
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
    return { input: lines, parse, write: (items) => [items].flat().join("\n"), note: "One a line" };
  }
  if (schema.type === "array" && ["integer", "number"].includes(schema.items?.type)) {
    const parse = (text) => text.split(/[\s,[\]]+/).filter(Boolean); // The server reads the digits.
    return { input: lines, parse, note: "Separated by commas" };
  }
  if (["array", "object"].includes(schema.type))
    return { input: lines, parse: JSON.parse, note: "JSON" };
  if (schema.type === "string")
    return {
      input: PROSE.test(name) ? h("textarea.prose", { rows: 3 }) : line(),
      parse: String,
    };
  return { input: line(), parse: (text) => (/^\s*[[{]/.test(text) ? JSON.parse(text) : text) };
}
