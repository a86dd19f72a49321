// The server, asked with the visitor's key. Addresses are relative, so a proxy may add a prefix.

import { noteAnswer, noteSilence } from "./heartbeat.js";

export { live } from "./live.js";

const KEY = "nikhub-key";
/** A read that hangs for longer is given up. A write is always waited for. */
const READ_SECONDS = 90;

export const CONFLICT = 409;

export const hasKey = () => KEY in sessionStorage;
export const keepKey = (key) => sessionStorage.setItem(KEY, key.trim());
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** A path whose values cannot reach another route: path`tools/${name}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export class Failure extends Error {
  constructor({ message, hint }, status) {
    super(message);
    Object.assign(this, { name: "Failure", hint, status });
  }
}

/** A whole number too long for JavaScript is kept as its digits. */
const exactly = (key, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

async function send(method, address, body, query = {}, idempotencyKey = null) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const key = sessionStorage.getItem(KEY);
  const headers = { "content-type": "application/json", "nikhub-reader": "dashboard" };
  if (key) headers.authorization = `Bearer ${key}`;
  if (idempotencyKey) headers["idempotency-key"] = idempotencyKey;
  let response, answer;
  try {
    response = await fetch(`${address}?${new URLSearchParams(given)}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
      signal: method === "GET" ? AbortSignal.timeout(READ_SECONDS * 1000) : null,
      credentials: key ? "omit" : "same-origin", // Without a key, the browser may ask for a password.
    });
    answer = JSON.parse(await response.text(), exactly);
  } catch {
    noteSilence();
    const hint = method === "GET" ? null : "It may have acted all the same, so look before you repeat this.";
    throw new Failure({ message: "The server did not answer.", hint });
  }
  noteAnswer();
  if (response.status === 401) dispatchEvent(new CustomEvent("refused", { detail: key }));
  return [response, answer];
}

/** A route's answer. A failure is thrown. */
export async function ask(method, address, body, query) {
  const [response, answer] = await send(method, address, body, query);
  if (!response.ok) throw new Failure(answer.error, response.status);
  return answer;
}

export const get = (address, query) => ask("GET", address, undefined, query);

/** A tool's result, whether it succeeded or not. */
export const call = async (address, body, query, idempotencyKey) =>
  (await send("POST", address, body, query, idempotencyKey))[1];

/** Wraps a request so that only the newest of several in flight is shown. */
export function newest(request, show) {
  let last = 0;
  return async (...values) => {
    const mine = ++last;
    const answer = await request(...values);
    if (mine === last) show(answer);
  };
}
