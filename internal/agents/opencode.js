import { spawn } from "node:child_process";

// Sends an event to `janitor hook`. It never fails, since that would block the tool call.
const send = (hook_event_name, session_id, cwd, call = {}) =>
  new Promise((done) => {
    const hook = spawn(command, { shell: true, stdio: ["pipe", "ignore", "ignore"], timeout: 5000 });
    hook.on("error", done).on("exit", done);
    hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, session_id, cwd, ...call }));
  }).catch(() => {});

const shellCall = (tool_use_id, tool_input) => ({ tool_name: "Bash", tool_use_id, tool_input });

export const Janitor = async ({ directory }) => ({
  // Tells `janitor run begin` which session it works for.
  "shell.env": async ({ sessionID }, { env }) => {
    if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
  },
  "tool.execute.before": async ({ sessionID, tool, callID }, output) => {
    await send("PreToolUse", sessionID, directory, tool === "bash" ? shellCall(callID, output?.args) : {});
  },
  "tool.execute.after": async ({ sessionID, tool, callID, args }, output) => {
    if (tool !== "bash") return;
    const tool_response = { stdout: output?.output, exit_code: output?.metadata?.exit ?? 1 };
    await send("PostToolUse", sessionID, directory, { ...shellCall(callID, args), tool_response });
  },
  event: async ({ event }) => {
    if (event.type === "session.deleted") await send("SessionEnd", event.properties.info.id, directory);
  },
});
