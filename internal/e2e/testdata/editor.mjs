// An editor for the tests, made of the protocol's own client: node editor.mjs SDK COMMAND...
//
// Each line of stdin is an order: {tag, method, params} sends a request, {method, params} a
// notification, and {tag, result} answers a request of the agent's. Each line of stdout is
// something that the client has parsed. The end of stdin closes the agent's stdin.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

const [sdk, command, ...args] = process.argv.slice(2);
const acp = await import(sdk);
const report = (message) => process.stdout.write(JSON.stringify(message) + "\n");

const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
child.on("close", (code) => process.stdout.write("", () => process.exit(code ?? 1)));

const answers = [];
function ask({ params, signal }) {
  return new Promise((resolve) => {
    const tag = answers.push(resolve);
    signal.addEventListener("abort", () => report({ withdrawn: tag }));
    report({ asked: tag, params });
  });
}

const { agent } = acp
  .client({ name: "test" })
  .onNotification(acp.methods.client.session.update, ({ params }) => report(params))
  .onRequest(acp.methods.client.session.requestPermission, ask)
  .onRequest(acp.methods.client.elicitation.create, ask)
  .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));

for await (const line of createInterface({ input: process.stdin })) {
  const { tag, method, params, result } = JSON.parse(line);
  if (!method) answers[tag - 1](result);
  else if (!tag) agent.notify(method, params);
  else {
    // The client may still be handling the updates that came before the response.
    agent.request(method, params).then(
      (result) => setImmediate(report, { answered: tag, result }),
      ({ code, message }) => setImmediate(report, { answered: tag, error: `${code} ${message}` }),
    );
  }
}
child.stdin.end();
