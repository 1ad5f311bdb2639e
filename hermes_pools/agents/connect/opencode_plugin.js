// Written by `hermes-pools connect`, which replaces and removes this file. It passes opencode's events to the hook.
import { execFile } from "node:child_process";

const HOOK = { command: [], environment: {} };
const TOOLS_THAT_CHANGE = ["bash", "write", "edit", "multiedit", "patch", "apply_patch"];
const MOST_MILLISECONDS = 20_000;

/** The hook's answer, or an empty one if anything goes wrong. */
function ask(event) {
  return new Promise((resolve) => {
    const [program, ...words] = HOOK.command;
    const options = { env: { ...process.env, ...HOOK.environment }, timeout: MOST_MILLISECONDS, windowsHide: true };
    const hook = execFile(program, words, options, (_, answer) => resolve(answer));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const HermesPools = async ({ client, directory }) => {
  /** What the hook has for the model about an event. Its line for the user is shown. */
  async function outputFor(name, session, details) {
    const answer = await ask({ hook_event_name: name, session_id: session, cwd: directory, ...details });
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
    }
    return answer.hookSpecificOutput ?? {};
  }

  /** The facts for an event, if there are any. */
  async function factsFor(name, session, details) {
    return (await outputFor(name, session, details)).additionalContext;
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await factsFor("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      if (text) {
        const id = `${parts.at(-1).id}z`; // Parts are sorted by their id.
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
      }
    },

    async "tool.execute.before"({ sessionID, tool }, { args }) {
      if (!TOOLS_THAT_CHANGE.includes(tool)) return;
      const output = await outputFor("tool.execute.before", sessionID, { tool_name: tool, tool_input: args });
      if (output.permissionDecisionReason) throw new Error(output.permissionDecisionReason);
    },

    async "tool.execute.after"({ sessionID, tool, args }, result) {
      if (typeof result?.output !== "string") return;
      const outcome = result.metadata?.exit ? { error: result.output } : { tool_response: { stdout: result.output } };
      const text = await factsFor("tool.execute.after", sessionID, { tool_name: tool, tool_input: args, ...outcome });
      if (text) result.output += `\n\n${text}`;
    },

    async event({ event }) {
      if (event.type === "session.compacted") await factsFor(event.type, event.properties.sessionID, {});
    },
  };
};
