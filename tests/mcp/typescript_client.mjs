// Drives a server with the official TypeScript client, and prints what it saw as JSON.
import { createRequire } from "node:module";

const { folder, mode, stdio, http } = JSON.parse(process.argv[2]);
const require = createRequire(`${folder}/package.json`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
const asked = [];
client.setRequestHandler("elicitation/create", ({ params }) => {
  asked.push(params.message);
  return { action: "accept", content: { approve: true } };
});
await client.connect(
  stdio
    ? new StdioClientTransport({ ...stdio, env: process.env })
    : new StreamableHTTPClientTransport(new URL(http.url), { requestInit: { headers: http.headers } }),
);
const seen = {
  version: client.getNegotiatedProtocolVersion(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  prompts: (await client.listPrompts()).prompts.map((prompt) => prompt.name),
  drawn: await client.callTool({ name: "d_desk_draw_card", arguments: {} }),
  deleted: await client.callTool({ name: "d_desk_delete_card", arguments: { id: 1 } }),
  asked,
};
await client.close();
console.log(JSON.stringify(seen));
