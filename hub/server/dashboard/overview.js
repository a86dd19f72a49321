// The first page: what was called and how it went, and whether each connector works.

import { follow, get, live, newest } from "./api.js";
import { bars, quota, share } from "./charts.js";
import { identity, stateBadge } from "./connectors.js";
import { choice, fill, h, heading, reported, sync } from "./dom.js";
import { count, duration } from "./format.js";
import { callList } from "./log.js";

const SPANS = [
  [24, "Last 24 hours"],
  [1, "Last hour"],
  [168, "Last 7 days"],
  [720, "Last 30 days"],
];
const RECENT = 4;

export async function overview(root, visitor, signal) {
  const charts = h("div.thirds");
  const health = h("ul.rows", { "data-empty": "Checking…" });
  const busiest = h("ul.rows", { "data-empty": "No calls in this time." });
  const recent = callList(visitor);
  const loadFigures = newest(
    () => get("stats", { hours: span.value }),
    (figures) => {
      fill(charts, chartsOf(figures));
      fill(
        busiest,
        figures.tools.slice(0, RECENT).map((tool) => toolRow(tool, figures.tools[0].calls)),
      );
    },
  );
  const span = choice(SPANS, { "aria-label": "Period", onchange: reported(loadFigures) });
  fill(
    root,
    heading("Overview", span),
    charts,
    h(
      "div.halves",
      panel("Connectors", "connectors", health),
      panel("Busiest tools", "tools", busiest),
    ),
    panel("Latest calls", "log", recent.element),
  );
  await Promise.all([
    live(15, signal, loadFigures),
    follow("log", signal, async () => recent.show(await get("log", { limit: RECENT }))),
    live(30, signal, async () => {
      const found = await get("connectors/status", { detail: true });
      health.dataset.empty = "No connector is set up yet.";
      sync(health, Object.entries(found), ([name]) => name, healthRow);
    }),
  ]);
}

const panel = (title, page, list) =>
  h(
    "section.card.flush",
    h("header", h("h2", title), h("a", { href: `#${page}` }, `Open ${page}`)),
    list,
  );

function chartsOf({ total, slots, capped }) {
  const rate = total.calls ? `${((100 * total.errors) / total.calls).toFixed(1)}% of calls` : "";
  return [
    {
      title: capped ? "Calls (only the newest are charted)" : "Calls",
      figure: count(total.calls),
      aside: `${count(total.writes)} of them writes`,
      series: [
        { key: "calls", label: "all", tone: "soft" },
        { key: "writes", label: "writes", tone: "strong" },
      ],
    },
    {
      title: "Errors",
      figure: count(total.errors),
      aside: rate,
      series: [{ key: "errors", label: "errors", tone: "bad" }],
    },
    {
      title: "Latency",
      figure: duration(total.median_ms),
      aside: total.calls ? `95% within ${duration(total.p95_ms)}` : "",
      series: [
        { key: "p95_ms", label: "95%", tone: "soft" },
        { key: "median_ms", label: "median", tone: "strong" },
      ],
      format: duration,
    },
  ].map((chart) => bars({ slots, format: count, ...chart }));
}

function healthRow([name, connector]) {
  const { tools, problem } = connector;
  return h(
    "li.health",
    h("strong", name),
    h("span.muted", problem ?? identity(connector)),
    h("span.muted.wide", tools && `${tools.usable.length} tools`),
    stateBadge(connector),
    connector.quota && quota(connector.quota),
  );
}

const toolRow = ({ tool, calls, median_ms }, most) =>
  h(
    "li.busy",
    h("code", tool),
    share(calls, most),
    h("span", count(calls)),
    h("span.muted", duration(median_ms)),
  );
