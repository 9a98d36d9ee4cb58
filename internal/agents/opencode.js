import { spawn } from "node:child_process";

// Sends an event to `janitor hook`. It never fails, since that would block the tool call.
const send = (hook_event_name, session_id, cwd) =>
  new Promise((done) => {
    const hook = spawn(command, { shell: true, stdio: ["pipe", "ignore", "ignore"], timeout: 5000 });
    hook.on("error", done).on("exit", done);
    hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, session_id, cwd }));
  }).catch(() => {});

export const Janitor = async ({ directory }) => ({
  // Tells `janitor run begin` which session it works for.
  "shell.env": async ({ sessionID }, { env }) => {
    if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
  },
  "tool.execute.before": async ({ sessionID }) => {
    await send("PreToolUse", sessionID, directory);
  },
  event: async ({ event }) => {
    if (event.type === "session.deleted") await send("SessionEnd", event.properties.info.id, directory);
  },
});
