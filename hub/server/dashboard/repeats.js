// The same write keeps its idempotency key, so that the server sends it once.
//
// Until a write is known to have succeeded, its key is in the browser's storage, where it outlasts
// other runs, a reload and the tab. What was typed is not stored: only its hash.

const STORED = "nikhub-unsettled";
const MOST = 200;

const stored = () => new Map(JSON.parse(localStorage.getItem(STORED)));
const store = (keys) => localStorage.setItem(STORED, JSON.stringify([...keys].slice(-MOST)));

/** FNV-1a, since plain HTTP has no `crypto.subtle`. The server refuses a key for another call. */
function hash(text) {
  let value = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text))
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  return value.toString(36);
}

/** One user's writes from one tool's form. */
export function writesOf(user, tool) {
  let last;
  const nameOf = (args) => hash(JSON.stringify([user, tool, args]));
  const settled = (args) => {
    const keys = stored();
    keys.delete(nameOf(args));
    store(keys);
  };
  return {
    /** The `key` to send these arguments under, and whether it `isRepeat`. */
    begin(args) {
      const [name, keys] = [nameOf(args), stored()];
      const known = keys.get(name) ?? (last?.name === name ? last.key : null);
      last = { name, key: known ?? crypto.getRandomValues(new Uint32Array(4)).join("-") };
      store(keys.set(name, last.key));
      return { key: last.key, isRepeat: Boolean(known) };
    },
    settled,
    /** Have the next run be a new write. */
    forget(args) {
      settled(args);
      last = null;
    },
  };
}
