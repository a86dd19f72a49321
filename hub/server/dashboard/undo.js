// Taking a logged write back, after a look at what that will do.

import { ask, call, Failure, path } from "./api.js";
import { change } from "./change.js";
import { dialog, fill, h, notice, toast } from "./dom.js";

/** If the rules want an approval too, the dialog asks for it. */
export async function undo(entry, changed) {
  const route = path`log/${entry.id}/undo`;
  const planned = await ask("POST", route, undefined, { dryRun: true });
  const { leaves } = entry.undo;
  const others = (planned.meta.notes ?? []).filter((note) => note !== leaves);
  const plan = (preview, inFull) => [consequences(preview, leaves), change(preview, inFull)];
  const content = h("div.stack", plan(planned.data), others.map((note) => h("p.muted", note)));
  let approval;
  dialog({
    title: "Undo this write?",
    content,
    action: "Undo",
    kind: "danger",
    async submit() {
      if (approval) await ask("POST", path`approvals/${approval.id}/approve`);
      approval = null;
      const { error, meta } = await call(route);
      approval = meta?.approval;
      if (approval) {
        const asking = notice("warn", approval.reason, "Press Undo again to approve it.");
        fill(content, asking, plan(approval.preview, true));
        return false;
      }
      await changed();
      if (meta?.partial) fill(content, h("p", "Press Undo again to restore the rest."));
      if (error) throw new Failure(error);
      toast(meta.preview ? "The hub is in plan mode, so nothing was sent." : "Undone.");
    },
  });
}

/** In words, what an undo deletes and what stays. A change that sets no field is a deletion. */
function consequences({ target, before, after }, leaves) {
  const named = h("bdi", target);
  const stays = "Notifications that were sent, and the service's own history, stay.";
  return [
    before && !after
      ? notice("bad", ["This deletes ", named, "."])
      : h("p", "This changes ", named, " as shown below."),
    leaves ? notice("warn", leaves, stays) : h("p.muted", stays),
  ];
}
