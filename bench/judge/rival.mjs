// Prints how long checkCommand takes for the commands on standard input.
import { text } from "node:stream/consumers";
import { checkCommand } from "cc-safety-net/api";

const lines = (await text(process.stdin)).split("\n").filter(Boolean);
const commands = lines.map((line) => JSON.parse(line).command);
const cwd = process.cwd();
const start = performance.now();
for (const command of commands) checkCommand({ command, cwd });
console.log(`${performance.now() - start}ms`);
