// The dialogs that add, edit and remove connectors, and sign them in and out.

import { ask, CONFLICT, Failure, get, path } from "./api.js";
import { button, choice, dialog, failure, fill, h, reported, toast } from "./dom.js";
import { schemaForm } from "./form.js";
import { leaveFor } from "./redirects.js";

export async function addConnector(changed) {
  const types = await get("connector-types");
  const name = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  const [settings, taken] = [h("div.stack"), h("div.actions")];
  let form;
  const onchange = () => {
    const { form: schema, main } = types.find((each) => each.type === type.value);
    form = schemaForm(schema, { main });
    fill(settings, form.elements);
    if (!name.value || types.some((each) => each.type === name.value)) name.value = type.value;
  };
  const type = choice(
    types.map((each) => [each.type, each.title]),
    { onchange },
  );
  onchange();
  const box = dialog({
    title: "Add a connector",
    content: [h("label", "Service", type), h("label", "Name", name), settings, taken],
    action: "Add",
    async submit() {
      const [wanted, entry] = [name.value.trim(), { type: type.value, fields: form.read() }];
      fill(taken);
      const added = await ask("PUT", path`config/connectors/${wanted}`, entry).catch((error) => {
        if (error.status !== CONFLICT) throw error;
        const edit = () => editConnector(wanted, changed).then(() => box.close());
        fill(taken, button(`Edit ${wanted}`, edit));
        throw new Failure({ message: error.message, hint: "Pick another name, or edit that one." });
      });
      toast(`Added to ${added.file}.`);
      await changed();
    },
  });
}

export async function editConnector(name, changed) {
  const [types, config] = await Promise.all([get("connector-types"), get("config")]);
  const values = config.connectors?.[name];
  const type = types.find((each) => each.type === values?.type);
  if (!type) throw new Failure({ message: `${name} has no entry that can be edited here.` });
  const form = schemaForm(type.form, { main: type.main, values });
  dialog({
    title: `Edit ${name}`,
    content: form.elements,
    action: "Save",
    async submit() {
      await ask("PATCH", path`config/connectors/${name}`, { fields: form.changes() });
      toast("Saved.");
      reported(changed)();
    },
  });
}

export function removeConnector(name, changed) {
  dialog({
    title: `Remove ${name}?`,
    content: h("p", "Its entry is taken out of the config. A saved login stays."),
    action: "Remove",
    kind: "danger",
    async submit() {
      await ask("DELETE", path`config/connectors/${name}`);
      await changed();
    },
  });
}

/** Connect, where the service has OAuth, and Sign in. The one that would help stands out. */
export function signInButtons(name, connector, changed) {
  const { state, oauth } = connector;
  const kind = (helps) => (helps && ["unset", "rejected"].includes(state) ? "primary" : "plain");
  return [
    oauth && button("Connect", () => connect(name, connector), kind(oauth === "ready")),
    button("Sign in", () => signIn(name, connector, changed), kind(oauth !== "ready")),
  ];
}

async function connect(name, { title, credential }) {
  const route = path`connectors/${name}/auth/oauth`;
  const leave = (isWanted) => leaveFor(route, { redirect: true }, isWanted);
  const show = (said, action) =>
    dialog({
      title: `Connect ${name}`,
      content: said,
      action,
      async submit() {
        if (said.matches(".notice")) said.hidden = true; // A new failure takes its place.
        await leave(() => isOpen(said));
      },
    });
  if (!credential) return leave().catch((error) => show(failure(error), "Try again"));
  const said = `${name} has a credential. You will use the account that you choose at ${title} in its place.`;
  show(h("p", said), "Continue");
}

const isOpen = (part) => Boolean(part.closest("dialog")?.open);

/** Tell of a login that the server has saved. */
export function saved({ warnings }, message, tone) {
  toast(message, tone);
  for (const warning of warnings) toast(warning, "warn");
}

async function signIn(name, connector, changed) {
  const route = path`connectors/${name}/auth`;
  const { token_page: page } = await get(route);
  const settings = connector.secret_settings.map((setting) => [setting, setting]);
  const field = choice([["", "The connector's token"], ...settings]);
  const secret = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    autofocus: true,
  });
  // A password field drops line breaks, and a private key needs them.
  let pasted = "";
  secret.addEventListener("paste", (event) => (pasted = event.clipboardData.getData("text")));
  const typed = () =>
    pasted.replace(/\s/g, "") === secret.value.replace(/\s/g, "") ? pasted : secret.value;
  const link =
    page?.startsWith("https://") &&
    h("a", { href: page, target: "_blank", rel: "noreferrer" }, page);
  // Offered once a trial has shown that an unproven token would replace one that may work.
  const force = h("input", { type: "checkbox" });
  const offer = h("label.tick", { hidden: true }, force, "Replace the present token all the same");
  for (const input of [secret, field])
    input.addEventListener("input", () => ([offer.hidden, force.checked] = [true, false]));
  dialog({
    title: `Sign in to ${name}`,
    content: [
      settings.length > 0 && h("label", "What to save", field),
      h("label", "Secret", secret),
      link && h("p.muted", "Make a token at ", link),
      offer,
    ],
    action: "Check and save",
    async submit() {
      const [given, forced] = [{ secret: typed(), field: field.value || null }, force.checked];
      const trial = await ask("POST", `${route}/trial`, given);
      if (!isOpen(secret)) return; // Cancel was pressed meanwhile.
      const isRefused = trial.verdict === "rejected";
      if (isRefused || (trial.needs_force && !forced)) {
        offer.hidden = isRefused;
        const outcome = trial.needs_force ? "The present token stays." : "";
        const message = `Nothing was saved. ${outcome} ${trial.error ?? "It cannot be tried."}`;
        throw new Failure({ message, hint: trial.hint });
      }
      const stored = await ask("PUT", route, given, { force: forced || null });
      if (trial.verdict === "accepted") saved(stored, `Saved in ${stored.place}.`);
      else saved(stored, `Saved in ${stored.place}, untried. ${trial.error ?? ""}`, "warn");
      reported(changed)(); // The dialog closes first, so that the card has the focus to hand on.
    },
  });
}

export function signOut(name, changed) {
  dialog({
    title: `Sign out of ${name}?`,
    content: h("p", "All that is saved for it is deleted, and an OAuth login is revoked."),
    action: "Sign out",
    kind: "danger",
    async submit() {
      const { warnings = [] } = await ask("DELETE", path`connectors/${name}/auth`);
      for (const warning of warnings) toast(warning, "warn");
      reported(changed)();
    },
  });
}
