import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { inject, onTestFinished } from "vitest";
import type { Answer, Content, FlowThread } from "#kit";
import { bearer, CLIENT_ID, inSeconds, startBotService } from "../../../test/kit/authentication/bot-service.ts";
import { createDatabase } from "../../../test/support/postgres.ts";
import { tabPage } from "../../../test/support/project.ts";
import { type AskOptions, ana, ben, botOf, cy, dee, YesNo } from "../../../test/support/teams.tsx";
import { serve } from "../server/serve.ts";
import { createLog } from "../support/log.ts";
import { TENANT_ID } from "../testing/people.ts";
import { TestTeams } from "../testing/teams.ts";
import { approvalsTab } from "./index.ts";

export const TAB_CLIENT_ID = "22222222-2222-4222-8222-222222222222";
export const TEAMS_APP_ID = "33333333-3333-4333-8333-333333333333";
export const OTHER_TENANT = "44444444-4444-4444-8444-444444444444";

const signing = await generateKeyPair("RS256");
const publicKey = { ...(await exportJWK(signing.publicKey)), kid: "current" };
export const issuedBy = (tid: string) => ({ tid, iss: `https://login.microsoftonline.com/${tid}/v2.0` });

/** The token that Teams would get for this person, with any changes. */
export function tokenFor(
  { aadObjectId: oid, name },
  changes = {},
  { key = signing.privateKey, ...header }: { key?: CryptoKey | Uint8Array; alg?: string; kid?: string } = {},
) {
  const claims = { ...issuedBy(TENANT_ID), aud: TAB_CLIENT_ID, scp: "access_as_user", exp: inSeconds(3600), oid, name };
  return new SignJWT({ ...claims, ...changes })
    .setProtectedHeader({ alg: "RS256", kid: "current", ...header })
    .sign(key);
}

/** A bot with credentials and the tab. Entra's and Bot Service's keys are on loopback. */
class SignedTeams extends TestTeams {
  entra = { isUp: true };

  async launch(bot) {
    const keys = createServer((_, response) =>
      response.writeHead(this.entra.isUp ? 200 : 503).end(JSON.stringify({ keys: [publicKey] })),
    );
    await once(keys.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void keys.close().closeAllConnections());
    await this.connector.listen();
    this.app = await serve(bot, this.settings, {
      authentication: (await startBotService()).overrides,
      extensions: [
        approvalsTab({ page: tabPage, keysUrl: `http://127.0.0.1:${(keys.address() as AddressInfo).port}` }),
      ],
      log: createLog("debug", { write: (line) => this.logs.push(JSON.parse(line)) }),
      now: this.now,
      directory: this.directory,
    });
  }

  override async post(activity) {
    const headers = { "content-type": "application/json", authorization: await bearer(this.connector.url) };
    const request = { method: "POST", headers, body: JSON.stringify(activity) };
    return { status: (await fetch(`${this.app.url}/api/messages`, request)).status, body: undefined };
  }

  async call(authorization, path, body?) {
    const headers = { "content-type": "application/json", ...(authorization && { authorization }) };
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    const response = await fetch(`${this.app.url}/tab/api/${path}`, request);
    const answer = { status: response.status, body: await response.json() };
    await this.settle();
    return answer;
  }

  /** The tab's API, signed in as this person. */
  tabOf(person, claims = {}) {
    const call = async (path, body?) => this.call(`Bearer ${await tokenFor(person, claims)}`, path, body);
    const page = async (list, query = {}) => (await call(`requests?${new URLSearchParams({ list, ...query })}`)).body;
    return {
      call,
      page,
      titles: async (list, query = {}) => (await page(list, query)).requests.map(({ title }) => title),
      read: (id) => call(`requests/${id}`),
      answer: (id, key = "0", fields = {}) => call(`requests/${id}/answer`, { key, fields: Object.entries(fields) }),
      cancel: (id) => call(`requests/${id}/cancel`, {}),
    };
  }
}

export async function startSigned(bot, env = {}, options = {}) {
  const server = inject("postgres");
  const database = server && { DATABASE_URL: await createDatabase(server) };
  const credentials = { BOT_TYPE: "UserAssignedMSI", CLIENT_ID, TENANT_ID, TAB_CLIENT_ID, TEAMS_APP_ID };
  const teams = new SignedTeams(bot, { env: { ...credentials, ...database, ...env }, ...options });
  onTestFinished(() => teams.stop());
  await teams.launch(bot);
  return teams;
}

/** As a mention names them: by Teams id alone. */
export const mentioned = ({ id, name }) => ({ id, name });

export const idOn = (card) => card.card.actions[0].data.ckActionId.split(":")[1];

/** Ana asks "Deploy?" in a group chat, and each later message asks its own text. */
export async function askedInTab(
  options: AskOptions = {},
  { children = null as Content, to = (thread: FlowThread) => thread, env = {}, prepare = (_teams) => {} } = {},
) {
  const answers: Answer[] = [];
  const bot = botOf(async ({ thread, input, step }) => {
    const card = <YesNo text={input}>{children}</YesNo>;
    const answer = await to(thread).awaitChoice(card, { name: "question", ...options });
    await step("note", () => answers.push(answer));
  });
  const teams = await startSigned(bot, env);
  prepare(teams);
  const chat = teams.groupChat(ana, ben, cy, dee);
  await chat.say("Deploy?");
  const [{ id }] = (await teams.tabOf(ana).page("sent")).requests;
  return { teams, chat, answers, id };
}
