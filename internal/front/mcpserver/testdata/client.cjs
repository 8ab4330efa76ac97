// Drives the server with the official TypeScript client: node client.cjs ENDLESS-COMMAND SERVER...
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main(endless, command, ...args) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  const answers = [{ action: "decline" }, { action: "accept", content: { answer: "allow once" } }];
  client.setRequestHandler(ElicitRequestSchema, async () => answers.shift());
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);

  const seen = { tools: (await client.listTools()).tools.length };
  await call("load_skill", { name: "notes" });
  seen.sorted = (await call("bash", { command: "sort notes.txt" })).content[0].text;
  seen.declined = (await call("read_file", { path: "../secret.txt" })).isError;
  seen.allowed = (await call("read_file", { path: "../secret.txt" })).content[0].text;

  const stop = new AbortController();
  const onprogress = ({ message }) => {
    seen.progress = message;
    if (message) stop.abort();
  };
  seen.cancelled = await call("bash", { command: `echo working; ${endless}` }, { onprogress, signal: stop.signal }).then(() => false, () => true);
  await client.close();
  console.log(JSON.stringify(seen));
}

main(...process.argv.slice(2));
