// An editor made with the protocol's own TypeScript SDK. It prints what it was shown, a line each.
// Usage: NODE_PATH=DIR/node_modules node client.mjs BULKHEAD
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

// Unlike import, require looks in NODE_PATH.
const acp = await import(pathToFileURL(createRequire(import.meta.url).resolve("@agentclientprotocol/sdk")));
const { agent, client } = acp.methods;
const place = { cwd: process.cwd(), mcpServers: [] };

async function withAgent(work) {
  const child = spawn(process.argv[2], ["acp", "--approval", "strict"], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  let editor;
  await acp
    .client({ name: "test" })
    .onRequest(client.session.requestPermission, ({ params }) => {
      const diff = params.toolCall.content.find((part) => part.type === "diff");
      console.log("permission", JSON.stringify([diff.oldText, diff.newText]), params.options.map((o) => o.kind).join());
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .onNotification(client.session.update, async ({ params: { sessionId, update } }) => {
      if (update.sessionUpdate.endsWith("message_chunk") && update.content.text.trim()) {
        console.log(update.sessionUpdate, update.content.text);
      } else if (update.status === "completed") {
        console.log("completed", update.kind, update.title);
      } else if (update.sessionUpdate === "agent_thought_chunk") {
        await editor.notify(agent.session.cancel, { sessionId });
      }
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (connected) => {
      editor = connected;
      await editor.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      await work(editor);
    });
  child.stdin.end();
  console.log("exit", (await exited)[0]);
}

let sessionId;
async function prompt(editor, text) {
  const { stopReason } = await editor.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
  console.log("stop", stopReason);
}

await withAgent(async (editor) => {
  ({ sessionId } = await editor.request(agent.session.new, place));
  await prompt(editor, "change it");
  await prompt(editor, "ponder");
});
await withAgent(async (editor) => {
  const { sessions } = await editor.request(agent.session.list, { cwd: place.cwd });
  console.log("listed", sessions.map((s) => `${s.title} ${s.sessionId === sessionId}`).join());
  await editor.request(agent.session.load, { sessionId, ...place });
  console.log("loaded");
});
await withAgent(async (editor) => {
  await editor.request(agent.session.resume, { sessionId, ...place });
  await prompt(editor, "go on");
});
