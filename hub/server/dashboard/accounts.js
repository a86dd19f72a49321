// The dialogs that add and remove connectors, and sign them in and out.

import { ask, Failure, get, path } from "./api.js";
import { choice, dialog, fill, h, toast } from "./dom.js";
import { schemaForm } from "./form.js";

export async function addConnector(changed) {
  const types = await get("connector-types");
  const name = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  const settings = h("div.stack");
  let form;
  const onchange = () => {
    const { base_url, settings: schema } = types.find((each) => each.type === type.value);
    const common = {
      description: { type: "string", description: "Tells agents which account this is." },
      baseUrl: { type: "string", default: base_url || undefined },
      readOnly: { type: "boolean" },
    };
    form = schemaForm(
      { ...schema, properties: { ...common, ...schema.properties } },
      { folded: Boolean(base_url) },
    );
    fill(settings, form.elements);
    if (!name.value || types.some((each) => each.type === name.value)) name.value = type.value;
  };
  const type = choice(
    types.map((each) => [each.type, each.title]),
    { onchange },
  );
  onchange();
  dialog({
    title: "Add a connector",
    content: [h("label", "Service", type), h("label", "Name", name), settings],
    action: "Add",
    async submit() {
      const entry = { type: type.value, fields: form.read() };
      const { file } = await ask("PUT", path`config/connectors/${name.value.trim()}`, entry);
      toast(`Added to ${file}.`);
      await changed();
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

export async function signIn(name, connector, changed) {
  const route = path`connectors/${name}/auth`;
  const { token_page: page, oauth } = await get(route);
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
  dialog({
    title: `Sign in to ${name}`,
    content: [
      settings.length > 0 && h("label", "What to save", field),
      h("label", "Secret", secret),
      link && h("p.muted", "Make a token at ", link),
      oauth && h("p.muted", "For OAuth, run ", h("code", `nikhub connectors auth ${name} --oauth`)),
    ],
    action: "Check and save",
    async submit() {
      const given = { secret: typed(), field: field.value || null };
      const trial = await ask("POST", `${route}/trial`, given);
      if (trial.verdict === "rejected")
        throw new Failure({ message: trial.error, hint: "Nothing was saved." });
      const { place, warnings } = await ask("PUT", route, given);
      const tried = trial.verdict === "accepted";
      toast(
        `Saved in ${place}${tried ? "" : ", untried"}. ${trial.error ?? ""}`,
        tried ? "good" : "warn",
      );
      for (const warning of warnings) toast(warning, "warn");
      await changed();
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
      await changed();
    },
  });
}
