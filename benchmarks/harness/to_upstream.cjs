// Loaded before a Node.js peer. Whatever it fetches comes from the benchmark's upstream.
const send = globalThis.fetch;

globalThis.fetch = (address, options) => {
  const { pathname, search } = new URL(address);
  return send(process.env.UPSTREAM + pathname + search, options);
};
