// A client of the official TypeScript SDK. It makes the call on each line of its input, and prints the result.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "typescript", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.TOKEN}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(process.env.URL), { requestInit }));
await client.listTools(); // from now on, it checks results against their tools' output schemas
for await (const line of createInterface({ input: process.stdin })) {
	console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
