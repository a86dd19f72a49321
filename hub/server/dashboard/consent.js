// A remote MCP client asks for access, and the person decides how much it gets.

import { ask, get, path } from "./api.js";
import { badge, button, choice, facts, failure, fill, h, heading, notice, once } from "./dom.js";

const READ_ONLY = ["", "Read only", "It cannot change anything."];
const MODES = {
  plan: ["Preview writes", "It sees what a write would do, and sends none."],
  ask: ["Ask before each write", "You approve each one under Approvals."],
  edit: ["Write", "Deleting, merging and archiving still need your approval."],
  auto: ["Write and delete", "Nothing waits for you. A suspect write is refused."],
  bypass: ["Do anything", "Nothing waits for you, and no write is held back as suspect."],
};

export async function consent(root, visitor, signal, asked) {
  const page = h("div.card.stack.consent", heading("Allow access?"));
  fill(root, page);
  const address = path`oauth/requests/${asked.get("request") || "none"}`;
  const request = await get(address).catch((error) => void page.append(failure(error)));
  if (!request) return;

  const errors = h("div", { role: "alert" });
  let isAnswering = false;
  // The client takes a code once, so the browser must go there once.
  const answer = (verb, body) => async () => {
    if (isAnswering) return;
    isAnswering = true;
    try {
      const { redirect } = await ask("POST", `${address}/${verb}`, body?.());
      const outcome = verb === "allow" ? "Access allowed" : "Access denied";
      fill(page, heading(outcome), h("p", "Returning to ", h("bdi", request.client), "."));
      location.replace(redirect);
    } catch (error) {
      isAnswering = false;
      fill(errors, failure(error));
    }
  };
  const form = h(
    "form.stack",
    { onsubmit: once(answer("allow", () => chosen(form))) },
    connectors(request.offer.connectors),
    modes(request.offer.modes),
    h("p.muted", `It cannot approve writes. ${lasting(request.days)}, or until you revoke it under Keys.`),
    errors,
    h("div.actions", button("Deny", answer("deny")), h("button.primary", "Allow")),
  );
  page.append(...about(request, visitor), form);
}

function about({ client, publisher, destination, redirect_uri, is_local }, visitor) {
  const where = is_local ? "A program on this computer" : destination;
  return [
    h("p", h("strong", h("bdi", client)), " asks to use this hub as your agent."),
    facts({
      "Acts as": h("bdi", visitor.operator ? "The operator" : (visitor.email ?? visitor.user)),
      "Named by": publisher ?? "Itself: nobody has checked the name",
      "Access goes to": [h("p", h("strong", where)), h("code.muted", redirect_uri)],
    }),
    notice("warn", "Allow this only if you have just asked that app to connect, and know its address."),
  ];
}

function connectors(offered) {
  const row = ({ name, type, is_ready, credentials }) =>
    h(
      "div.actions",
      option(
        { type: "checkbox", name: "connector", value: name },
        h("span", name, type !== name && h("span.muted", ` ${type}`)),
      ),
      !is_ready && !credentials.length && badge("not connected yet", "warn"),
      credentials.length > 0 &&
        choice([["", "Usual account"], ...credentials.map((id) => [id, id])], {
          name: `account:${name}`,
          "aria-label": `Account on ${name}`,
        }),
    );
  const none = h("p.muted", "You have no connector to give.");
  return h("fieldset", h("legend", "Connectors it may use"), offered.length ? offered.map(row) : none);
}

function modes(offered) {
  const row = ([value, title, meaning]) =>
    option(
      { type: "radio", name: "mode", value, checked: !value },
      h("span", title, " ", h("small", meaning)),
    );
  const all = [READ_ONLY, ...offered.map((mode) => [mode, ...MODES[mode]])];
  return h("fieldset", h("legend", "What it may do"), all.map(row));
}

const option = (attributes, text) => h("label", h("input", attributes), text);

const lasting = (days) =>
  days < 1.5 ? "Access lasts as long as your own key" : `Access lasts ${Math.round(days)} days`;

function chosen(form) {
  const values = new FormData(form);
  const names = values.getAll("connector");
  if (!names.length) throw new Error("Pick at least one connector.");
  const accounts = names.map((name) => [name, values.get(`account:${name}`)]);
  return {
    connectors: names,
    mode: values.get("mode") || null,
    credentials: Object.fromEntries(accounts.filter(([, id]) => id)),
  };
}
