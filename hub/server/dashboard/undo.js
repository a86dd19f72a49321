// Taking a logged write back, after a look at what that will do.

import { ask, call, CONFLICT, Failure, path } from "./api.js";
import { change } from "./change.js";
import { dialog, fill, h, notice, toast } from "./dom.js";

/** If the rules want an approval too, the dialog asks for it. */
export async function undo(entry, changed) {
  const route = path`log/${entry.id}/undo`;
  const { leaves } = entry.undo;
  const plan = (preview, inFull) => [consequences(preview, leaves), change(preview, inFull)];
  const shown = await ask("POST", route, undefined, { dryRun: true }).then(
    ({ data, meta }) => [
      plan(data),
      meta.notes?.map((note) => note !== leaves && h("p.muted", note)),
    ],
    (error) => {
      // What looks like someone's later change may be an earlier undo, whose answer was lost.
      if (error.status !== CONFLICT || entry.state !== "partly_undone") throw error;
      return h("p", "An earlier undo did not finish. Press Undo to find out what became of it.");
    },
  );
  const content = h("div.stack", shown);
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
      if (meta?.partial) fill(content); // The preview is no longer true.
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
