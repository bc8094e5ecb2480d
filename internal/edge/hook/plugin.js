// Sends OpenCode's calls through remit hook. `remit connect opencode` writes this
// file anew, and `remit disconnect opencode` removes it.
import { spawn, spawnSync } from "node:child_process";

const command = $COMMAND;
const keepPrompts = $KEEP_PROMPTS;

// The permissions whose questions Remit's cards replace. What the user denies stays denied.
const replaced = ["bash", "edit", "read", "glob", "grep", "list", "webfetch", "websearch", "external_directory"];

export const Remit = async ({ directory, client }) => {
  const parents = new Map(); // a sub-agent's calls belong to its parent's turn
  const running = new Set();
  const replies = new Map(); // the latest of each session, which tells how its turn has ended
  let reported = Promise.resolve();

  const root = (id) => (parents.has(id) ? root(parents.get(id)) : id);
  const payload = (name, id, fields) => JSON.stringify({ hook_event_name: name, session_id: root(id), cwd: directory, ...fields });
  const call = (tool, callID, args) => ({ tool_name: tool, tool_use_id: callID, tool_input: args });

  const statusOf = ({ error, finish } = {}) => {
    if (error) return error.name === "MessageAbortedError" ? "aborted" : "error";
    return finish && finish !== "tool-calls" ? "completed" : "aborted";
  };

  const hook = (name, id, fields) =>
    new Promise((resolve) => {
      const child = spawn("/bin/sh", ["-c", command]);
      let out = "";
      let log = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (out += text));
      child.stderr.setEncoding("utf8").on("data", (text) => {
        log += text;
        if (text.startsWith("Waiting")) client?.tui?.showToast({ body: { message: text.trim(), variant: "info" } })?.catch(() => {});
      });
      child.on("error", (error) => resolve({ log: String(error) }));
      child.on("close", (code) => resolve({ out: code === 0 && out, log }));
      child.stdin.on("error", () => {}).end(payload(name, id, fields));
    });

  return {
    async config(config) {
      if (keepPrompts || typeof config.permission === "string") return;
      const permission = (config.permission ??= {});
      for (const name of replaced) {
        const rules = permission[name];
        if (rules === "ask" || (rules === undefined && !permission["*"] && (name === "read" || name === "external_directory"))) {
          permission[name] = "allow";
        } else if (typeof rules === "object") {
          for (const pattern in rules) if (rules[pattern] === "ask") rules[pattern] = "allow";
        }
      }
    },

    async "chat.message"({ sessionID }, { parts }) {
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      if (!parents.has(sessionID)) await hook("prompt", sessionID, { prompt });
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      await reported;
      const { out, log } = await hook("before", sessionID, call(tool, callID, args));
      const answer = out ? JSON.parse(out) : {};
      if (answer.decision !== "allow") throw new Error(answer.reason || log || "Not run: Remit gave no answer.");
      running.add(callID);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      running.delete(callID);
      await hook("after", sessionID, { ...call(tool, callID, args), tool_response: result?.output ?? result });
    },

    async event({ event: { type, properties } }) {
      const { info, part, sessionID } = properties ?? {};
      if (type.startsWith("session.") && info?.parentID) {
        parents.set(info.id, info.parentID);
      } else if (type === "message.updated" && info?.role === "assistant") {
        replies.set(info.sessionID, info);
      } else if (type === "session.error" && sessionID) {
        replies.set(sessionID, { error: properties.error ?? {} });
      } else if (part?.state?.status === "error" && running.delete(part.callID)) {
        reported = hook("failure", part.sessionID, { ...call(part.tool, part.callID, part.state.input), error: part.state.error });
      } else if (type === "session.idle" && !parents.has(sessionID)) {
        const status = statusOf(replies.get(sessionID));
        replies.delete(sessionID);
        // OpenCode does not wait for a handler of events before it exits.
        spawnSync("/bin/sh", ["-c", command], { input: payload("end", sessionID, { status }), timeout: 30_000 });
      }
    },
  };
};
