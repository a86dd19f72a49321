// Charts made of plain elements, so that they follow the page's width and colours.

import { h } from "./dom.js";
import { clock, count, relative } from "./format.js";

const percent = (part, whole) => `${(100 * part) / whole}%`;

/** The round number at or just above a value. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((times) => unit * times >= value);
}

/** Bars over time. Each of `series` is `{ key, label, tone }`; later ones are drawn in front. */
export function bars({ title, figure, aside, slots, series, format }) {
  const peak = Math.max(0, ...slots.map((slot) => slot[series[0].key]));
  const top = ceiling(Math.max(peak, 1));
  const column = (slot) => {
    const values = series.map(({ key, label }) => `${label} ${format(slot[key])}`);
    const bar = ({ key, tone }) =>
      slot[key] > 0 && h(`i.${tone}`, { style: { height: percent(slot[key], top) } });
    return h("span", { title: `${clock(slot.at)}: ${values.join(", ")}` }, series.map(bar));
  };
  const described = `${title} over time. The highest is ${format(peak)}.`;
  return h(
    "section.card.chart",
    h("h2", title),
    h("p.figure", h("strong", figure), h("span.muted", aside)),
    h(
      "div.scale",
      h("span", format(top)),
      h(
        "span",
        series.map(({ label, tone }) => h(`span.key.${tone}`, label)),
      ),
    ),
    h("div.plot", { role: "img", "aria-label": described }, slots.map(column)),
    h("div.scale", h("span", clock(slots[0].at)), h("span", "now")),
  );
}

export const share = (part, whole, tone = "strong") =>
  h("span.share", h(`i.${tone}`, { style: { width: percent(part, whole || 1) } }));

export function quota({ remaining, limit, resets_at }) {
  const text = `${count(remaining)} of ${count(limit)} left, resets ${relative(resets_at)}`;
  return h("span.quota", share(remaining, limit, remaining < limit / 10 ? "bad" : "good"), text);
}
