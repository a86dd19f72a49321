// Numbers and times, in the reader's own locale.

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

export const count = (number) => number.toLocaleString();

export function duration(ms) {
  if (ms == null) return "–";
  if (ms < 0.05) return "<1 ms";
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

/** A time of day, with its date unless that is today. */
export function clock(seconds, more = {}) {
  const moment = new Date(seconds * 1000);
  const today = moment.toDateString() === new Date().toDateString();
  const date = today ? {} : { month: "short", day: "numeric" };
  return moment.toLocaleString([], {
    ...date,
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    ...more,
  });
}

export function relative(seconds) {
  const gap = seconds - Date.now() / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(gap) >= 2 * size) ?? UNITS.at(-1);
  return new Intl.RelativeTimeFormat("en").format(Math.round(gap / size), unit);
}

export const words = (name) => name.replaceAll("_", " ");
