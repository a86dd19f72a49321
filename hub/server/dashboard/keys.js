// API keys, remote clients' grants and sessions: what each may do, and a way to end it.

import { ask, get, live, newest, path } from "./api.js";
import { badge, button, choice, code, dialog, facts, fill, h, heading } from "./dom.js";
import { reported, sync, toast } from "./dom.js";
import { relative } from "./format.js";

const MODES = [
  ["ask", "Ask me before each write"],
  ["", "Write as the server allows"],
  ["readOnly", "Only read"],
];

export async function keys(root, visitor, signal) {
  const list = h("div.stack", { "data-empty": "There is no key, and no remote client has access." });
  const load = newest(
    () => get("keys"),
    (found) => sync(list, found, ({ id }) => id, (key) => card(key, visitor, revoked(key))),
  );
  const made = h("div");
  const revoked = (key) => () => {
    if (made.dataset.id === key.id) fill(made);
    return load();
  };
  fill(root, heading("Keys", button("New key", () => newKey(made, load), "primary")), made, list);
  await live(5, signal, load);
}

function card(key, visitor, changed) {
  const { limits, expires_at } = key;
  const hasExpired = expires_at && expires_at < Date.now() / 1000;
  const revoke = () =>
    dialog({
      title: `Revoke ${key.name}?`,
      content: h("p", "Whatever uses it loses access at once, and so do the keys that it made."),
      action: "Revoke",
      kind: "danger",
      async submit() {
        await ask("DELETE", path`keys/${key.id}`);
        toast("Revoked.");
        reported(changed)();
      },
    });
  return h(
    "article.card.stack",
    { "aria-label": key.name },
    h("header", h("h2", h("bdi", key.name)), badge(hasExpired ? "expired" : key.role)),
    facts({
      Id: h("code", key.id),
      User: visitor.operator && (key.user === visitor.user ? "The operator" : key.user),
      "E-mail": key.email,
      Connectors: limits.connectors ? limits.connectors.join(", ") || "None" : "All",
      Accounts: Object.entries(key.credentials ?? {})
        .map(([name, id]) => (id ? `${name}=${id}` : `the user's own on ${name}`))
        .join(", "),
      Tools: limits.tools.map((patterns) => patterns.join(", ")).join("; "),
      Mode: limits.read_only ? "Read only" : (limits.mode ?? "The server's"),
      Made: relative(key.created_at),
      Ends: expires_at ? relative(expires_at) : "When it is revoked",
    }),
    h("div.actions", button("Revoke", revoke)),
  );
}

function newKey(made, changed) {
  const name = h("input", { required: true, maxlength: 200, autofocus: true });
  const mode = choice(MODES);
  dialog({
    title: "New key for an agent",
    content: [h("label", "Name", name), h("label", "It may", mode)],
    action: "Make key",
    async submit() {
      const limits = mode.value === "readOnly" ? { readOnly: true } : { mode: mode.value || null };
      const key = await ask("POST", "keys", { name: name.value.trim(), ...limits });
      const how = `Give it to ${key.name} as a bearer token for ${new URL("mcp", location.href)}.`;
      const said = h("p", `Copy this key now, since it is not shown again. ${how}`);
      made.dataset.id = key.id;
      fill(made, h("section.card.stack", { "aria-label": "New key" }, said, code(key.token)));
      reported(changed)();
    },
  });
}
