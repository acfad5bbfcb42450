// The sample's approval as a DBOS workflow behind the Teams SDK, on DBOS's defaults. It survives a restart and ignores
// a redelivery. It does less than the sample: no check of who clicks, no audit trail, no list for a tab.
import { createServer } from "node:http";
import { DBOS } from "@dbos-inc/dbos-sdk";
import api from "@microsoft/teams.api";
import sdk from "@microsoft/teams.apps";
import { outcome, requestCard, settledCard } from "./messages.js";

const EXPIRES_IN_SECONDS = 7 * 86_400;

const clients = new Map();

function conversationsAt(serviceUrl) {
  if (!clients.has(serviceUrl)) clients.set(serviceUrl, new api.Client(serviceUrl).conversations);
  return clients.get(serviceUrl);
}

async function approve({ what, serviceUrl, chat }) {
  const conversations = conversationsAt(serviceUrl);
  const post = async (message) => (await conversations.createActivity(chat, message)).id;
  const card = await DBOS.runStep(() => post(requestCard(what, DBOS.workflowID)), { name: "post the card" });
  const click = await DBOS.recv("click", EXPIRES_IN_SECONDS);
  if (!click) return;
  const settled = settledCard(what, click.name, click.choice);
  await DBOS.runStep(async () => void (await conversations.updateActivity(chat, card, settled)), {
    name: "settle the card",
  });
  await DBOS.runStep(() => post(outcome(what)), { name: "post the outcome" });
}
const approval = DBOS.registerWorkflow(approve);

const server = createServer();
const app = new sdk.App({
  dangerouslyAllowUnauthenticatedRequests: true,
  httpServerAdapter: new sdk.ExpressAdapter(server),
});
app.on("message", async ({ activity, send }) => {
  const { id, text, value, from, serviceUrl, conversation } = activity;
  const [command, ...words] = (text ?? "").split(" ");
  if (value) {
    await DBOS.send(value.ckActionId, { name: from.name, choice: value.value }, "click", id);
  } else if (command === "approve") {
    await DBOS.startWorkflow(approval, { workflowID: id })({
      what: words.join(" "),
      serviceUrl,
      chat: conversation.id,
    });
  } else if (command === "ping") {
    await send("pong");
  }
});

DBOS.setConfig({
  name: "peer",
  systemDatabaseUrl: process.env.DATABASE_URL,
  enableOTLP: false,
  runAdminServer: false,
  logLevel: "warn",
});
await DBOS.launch();
await app.initialize();
server.listen(process.env.PORT, "127.0.0.1");
