// Takes the key, learns who the visitor is, and shows the pages that their role may use.

import { get, live } from "./api.js";
import { approvals } from "./approvals.js";
import { connectors } from "./connectors.js";
import { consent } from "./consent.js";
import { badge, failure, fill, h } from "./dom.js";
import { events } from "./events.js";
import { arrive, askForKey, dropKey, exit, refused } from "./gate.js";
import { heartbeat } from "./heartbeat.js";
import { keys } from "./keys.js";
import { untilLoaded } from "./live.js";
import { log } from "./log.js";
import { overview } from "./overview.js";
import { find, item, searchBox } from "./search.js";
import { today } from "./today.js";
import { tools } from "./tools.js";
import { forgetDrafts } from "./trial.js";

const PAGES = [
  { name: "overview", title: "Overview", show: overview, needs: "person" },
  { name: "today", title: "Today", show: today },
  { name: "connectors", title: "Connectors", show: connectors, needs: "person" },
  { name: "tools", title: "Tools", show: tools },
  { name: "approvals", title: "Approvals", show: approvals, needs: "person" },
  { name: "log", title: "Log", show: log, needs: "person" },
  { name: "events", title: "Events", show: events, needs: "operator" },
  { name: "keys", title: "Keys", show: keys, needs: "person" },
  // A remote client's sign-in leads here.
  { name: "/consent", title: "Allow access", show: consent, needs: "person", unlisted: true },
  // The search box leads to these, and holds the part of their address that `asks` names.
  { name: "find", title: "Find", show: find, asks: "query" },
  { name: "open", title: "Open", show: item, asks: "link" },
];

const parts = ["main", "nav", "#visitor", "#search"].map((part) => document.querySelector(part));
const [main, nav, corner, search] = parts;
let visitor = null;
let visit = new AbortController();
let viewing = new AbortController();
/** How far each entry of the tab's history was scrolled, and the entry that is shown. */
const scrolls = new Map();
let shownEntry;

const open = () => PAGES.filter((page) => !page.needs || visitor[page.needs]);

async function enter() {
  leave();
  const mishap = await arrive();
  try {
    const who = await get("whoami");
    visitor = { ...who, person: who.role !== "agent", operator: who.role === "operator" };
  } catch (error) {
    if (isOutage(error)) return enterLater();
    if (error.status !== 401) askForKey(main, failure(error), enter);
    else if (mishap) lock(mishap);
    return;
  }
  const waiting = h("span.badge.warn", { hidden: true });
  const link = ({ name, title }) =>
    h("a", { href: `#${name}` }, title, name === "approvals" && waiting);
  fill(nav, open().map((page) => !page.asks && !page.unlisted && link(page)));
  const go = (address) => (location.hash === address ? route() : (location.hash = address));
  fill(search, searchBox(go));
  fill(
    corner,
    visitor.sandbox && badge(["Sandbox", h("span.wide", ": a made-up company")], "warn"),
    visitor.read_only && badge("read-only"),
    h("span.muted.wide", visitor.email ?? visitor.name),
    exit(lock),
  );
  const count = (pending) => Object.assign(waiting, { textContent: pending, hidden: !pending });
  visitor.countApprovals = count;
  route();
  if (mishap) main.prepend(mishap);
  if (visitor.person) live(3, visit.signal, async () => count((await get("approvals")).length));
}

const isOutage = ({ status }) => !status || status >= 500;

/** An outage is no reason to ask for another key. */
async function enterLater() {
  const { signal } = visit;
  await untilLoaded(signal, () => get("whoami").catch((e) => isOutage(e) && Promise.reject(e)));
  if (!signal.aborted) await enter();
}

function leave() {
  for (const controller of [visit, viewing]) controller.abort();
  [visit, visitor] = [new AbortController(), null];
  for (const part of parts) fill(part);
  forgetDrafts();
  closeDialogs();
}

function closeDialogs() {
  for (const box of document.querySelectorAll("dialog")) box.close();
}

function lock(reason) {
  dropKey();
  leave();
  return askForKey(main, reason, enter);
}

async function route() {
  closeDialogs();
  viewing.abort();
  viewing = new AbortController();
  const [, wanted, values] = location.hash.match(/^#?([^?]*)(.*)/);
  const page = open().find(({ name }) => name === wanted) ?? open()[0];
  const [{ signal }, asked] = [viewing, new URLSearchParams(values)];
  const byHand = [nav, main].some((part) => part.contains(document.activeElement));
  search.querySelector("input").value = (page.asks && asked.get(page.asks)) ?? "";
  document.title = `${page.title} · nikhub`;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${page.name}` ? "page" : null;
  scrolls.set(shownEntry, scrollY);
  shownEntry = history.state?.entry ?? Math.random();
  history.replaceState({ ...history.state, entry: shownEntry }, "");
  const loading = show(page, signal, asked);
  if (byHand) main.querySelector("h1").focus();
  await loading;
  if (!signal.aborted && scrolls.has(shownEntry)) scrollTo(0, scrolls.get(shownEntry));
}

/** Draw a page. If it cannot load, it is tried again out of sight, and shown once it has. */
function show(page, signal, asked) {
  let first;
  return untilLoaded(signal, async () => {
    const [root, attempt] = [h("div.stack"), new AbortController()];
    if (!first) fill(main, (first = root));
    try {
      await page.show(root, visitor, AbortSignal.any([signal, attempt.signal]), asked);
    } catch (error) {
      attempt.abort();
      throw error;
    }
    if (root !== first && !signal.aborted) fill(main, root);
  });
}

addEventListener("refused", () => lock(refused()));
addEventListener("hashchange", () =>
  /^#(key|returned)=/.test(location.hash) ? enter() : visitor && route(),
);
// Every address that the page asks for is relative, so a prefix must end with a slash.
if (!location.pathname.endsWith("/"))
  history.replaceState(null, "", `${location.pathname}/${location.hash}`);
history.scrollRestoration = "manual"; // A page has no height until it has loaded.
heartbeat();
enter();
