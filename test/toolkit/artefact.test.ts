import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { TestTeams } from "#engine/testing/teams.ts";
import { user } from "#kit/testing";
import { bot } from "../../templates/bot/src/bot.tsx";
import { startPostgres } from "../support/postgres.ts";
import { mustRun, read, run, tempFolder, write } from "../support/project.ts";
import { requirePassword } from "./support/passwords.ts";
import { postActivity, startBot } from "./support/process.ts";
import { core, generate, lifecycleOf, load, provisioned } from "./support/toolkit.ts";

const SECRET = "a-secret-that-must-stay-at-home";
const zipFile = join(tempFolder(), "upload.zip");
const site = tempFolder();
let project: string;
let postgres: Awaited<ReturnType<typeof startPostgres>>;

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => statSync(join(folder, file)).isFile())
    .sort();

// Follows the deploy stage of teamsapp.yml up to the upload, with the toolkit's own code for the zip.
beforeAll(async () => {
  project = generate();
  for (const file of [".env", ".localConfigs", "env/.env.dev.user", "bot.db"]) {
    write(project, file, `SECRET_KEY=${SECRET}`);
  }
  for (const { uses, with: inputs } of (await lifecycleOf(project, "teamsapp.yml")).deploy.driverDefs) {
    if (uses === "cli/runNpmCommand") mustRun(project, ["npm", ...inputs.args.split(" ")]);
    else {
      expect(uses).toBe("azureAppService/zipDeploy");
      const { zipFolderAsync } = core("utils/fileOperation");
      (await zipFolderAsync(join(project, inputs.artifactFolder), zipFile, load("ignore")())).destroy();
    }
  }
  new (load("adm-zip"))(zipFile).extractAllTo(site);
  postgres = await startPostgres();
  return () => postgres.stop();
});

test("the upload is under 5 MB, with no native module, env file or database", () => {
  expect(statSync(zipFile).size).toBeLessThan(5_000_000);
  const files = filesIn(site);
  expect(files).toEqual(expect.arrayContaining(["main.js", "operator.js", "package.json"]));
  expect(files.filter((file) => /node_modules|\.node$|\.env|\.localConfigs|\.db/.test(file))).toEqual([]);
  expect(files.filter((file) => readFileSync(join(site, file)).includes(SECRET))).toEqual([]);
});

test("unpacked in an empty folder, it completes an approval on PostgreSQL across a restart", async () => {
  const env = { DATABASE_URL: await postgres.createDatabase() };
  const teams = new TestTeams(bot, {});
  await teams.connector.listen();
  onTestFinished(() => teams.stop());
  const chat = teams.personalChat(user("Ada"));

  const first = await startBot(site, ["main.js"], env);
  await postActivity(first.url, chat.activity({ text: "approve deploy 7" }));
  await expect.poll(() => chat.lastCard.buttons, { timeout: 30_000 }).toEqual(["Approve", "Reject"]);
  expect(await first.stop()).toBe(0);

  const second = await startBot(site, ["main.js"], env);
  await postActivity(second.url, chat.activity(chat.lastCard.clickOn("Approve")));
  await expect.poll(() => chat.texts, { timeout: 30_000 }).toContain("Approved: deploy 7");
  expect(mustRun(site, ["node", "operator.js", "audit"], env)).toContain("Ada");
});

const appService = {
  WEBSITE_SITE_NAME: "bot",
  NODE_ENV: "production",
  BOT_TYPE: "UserAssignedMSI",
  CLIENT_ID: provisioned.BOT_ID,
  TENANT_ID: provisioned.TEAMS_APP_TENANT_ID,
  BOT_DOMAIN: provisioned.BOT_DOMAIN,
  TEAMS_APP_ID: provisioned.TEAMS_APP_ID,
  TAB_CLIENT_ID: provisioned.TAB_CLIENT_ID,
};

/** App Service's managed identity endpoint, on loopback. With these two variables set, no other is tried. */
async function startIdentity(token: string) {
  const requests: Record<string, string>[] = [];
  const server = createServer((request, response) => {
    requests.push(Object.fromEntries(new URL(request.url ?? "", "http://localhost").searchParams));
    const body = { access_token: token, token_type: "Bearer", expires_on: Math.floor(Date.now() / 1000) + 86_400 };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { requests, env: { IDENTITY_ENDPOINT: `http://127.0.0.1:${port}/token`, IDENTITY_HEADER: "stand-in" } };
}

test("with App Service's settings it signs in to PostgreSQL as its identity, is healthy and demands a token", async () => {
  const identity = await startIdentity("database-token");
  const DATABASE_URL = await requirePassword(postgres.url, "database-token");
  const { url } = await startBot(site, ["main.js"], {
    ...appService,
    ...identity.env,
    DATABASE_URL,
    DATABASE_AUTH: "entra",
  });

  expect(identity.requests[0]).toMatchObject({
    client_id: provisioned.BOT_ID,
    resource: "https://ossrdbms-aad.database.windows.net",
  });
  expect((await postActivity(url, {})).status).toBe(401);
});

test.for([
  { DATABASE_URL: "", message: "DATABASE_URL is missing" },
  { DATABASE_URL: "file:bot.db", message: "must be PostgreSQL on App Service" },
])("on App Service it refuses to start with DATABASE_URL=$DATABASE_URL", async ({ DATABASE_URL, message }) => {
  const identity = await startIdentity("unused");
  const started = run(site, ["node", "main.js"], { ...appService, ...identity.env, DATABASE_URL });
  expect(started).toEqual({ status: 1, output: expect.stringContaining(message) });
});

test("the Dockerfile's build steps, on what .dockerignore lets through, see no secret and build the same bundle", async () => {
  const context = tempFolder();
  const rules = load("ignore")().add(read(project, ".dockerignore").replace(/^(!?)(?=[*\w])/gm, "$1/"));
  for (const name of rules.filter(readdirSync(project)))
    cpSync(join(project, name), join(context, name), { recursive: true });
  expect(filesIn(context).filter((file) => readFileSync(join(context, file)).includes(SECRET))).toEqual([]);

  // No Docker engine is at hand, so the steps are replayed in order. Each sees only what was copied before it.
  const [, buildStage] = read(project, "Dockerfile").split(/^FROM .*\n/m);
  const stage = tempFolder();
  for (const [, instruction, words] of buildStage.matchAll(/^(\w+) (.*)/gm)) {
    expect(["WORKDIR", "COPY", "RUN"]).toContain(instruction);
    if (instruction === "RUN") mustRun(stage, ["sh", "-c", words]);
    if (instruction !== "COPY") continue;
    const [pattern, destination] = words.split(" ");
    for (const source of mustRun(context, ["sh", "-c", `ls -d ${pattern}`])
      .trim()
      .split("\n")) {
      const isFile = statSync(join(context, source)).isFile();
      cpSync(join(context, source), join(stage, destination, isFile ? source : ""), { recursive: true });
    }
  }
  expect(filesIn(join(stage, "dist"))).toEqual(filesIn(site));
});
