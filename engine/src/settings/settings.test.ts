import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as z from "zod";
import { removeTempFolders, tempFolder, write } from "../../../test/support/project.ts";
import { readEnvFile, withEnvFile } from "./env-file.ts";
import { readSettings } from "./index.ts";
import { readEnv } from "./read.ts";

afterAll(removeTempFolders);

const [CLIENT_ID, TENANT_ID] = ["c1000000-0000-4000-8000-000000000000", "7E000000-0000-4000-8000-000000000000"];
const whole = { CLIENT_ID, TENANT_ID, CLIENT_SECRET: "hush-hush" };
const postgres = "postgres://bot:hush-hush@db/bot";

test.each([
  [{ NODE_ENV: "Production" }, "CLIENT_ID is missing"],
  [{ WEBSITE_SITE_NAME: "bot", DATABASE_URL: postgres }, "CLIENT_ID is missing"],
  [{ ...whole, NODE_ENV: "production" }, "DATABASE_URL is missing"],
  [{ ...whole, WEBSITE_SITE_NAME: "bot", DATABASE_URL: "file:bot.db" }, "must be PostgreSQL on App Service"],
  [{ CLIENT_ID, TENANT_ID }, "CLIENT_SECRET is missing"],
  [{ CLIENT_SECRET: "hush-hush" }, "CLIENT_ID is missing"],
  [{ BOT_TYPE: "SingleTenant" }, "TENANT_ID is missing"],
  [{ ...whole, BOT_TYPE: "SingelTenant" }, "BOT_TYPE: use one of"],
  [{ ...whole, BOT_TYPE: "UserAssignedMsi" }, "CLIENT_SECRET is set"],
  [{ ...whole, CLIENT_ID: "hush-hush" }, "CLIENT_ID: use a GUID"],
  [{ CLEINT_ID: CLIENT_ID }, "Did you mean CLIENT_ID?"],
  [{ client_id: CLIENT_ID }, "Did you mean CLIENT_ID?"],
  [{ MicrosoftAppId: CLIENT_ID }, "Did you mean CLIENT_ID?"],
  [{ DATABASE_URI: postgres }, "Did you mean DATABASE_URL?"],
  [{ DATABASE_URL: "mysql://bot:hush-hush@db" }, "DATABASE_URL: use file:"],
  [{ DATABASE_URL: "file::memory:" }, "must name a file"],
  [{ DATABASE_URL: "file://./bot.db" }, "Write file:<path>"],
  [{ DATABASE_URL: "file://bot.db" }, "Write file:<path>"],
  [{ PORT: "80a" }, "PORT: use a whole number"],
  [{ PIPELINE_TOKEN: "hush-hush" }, "PIPELINE_TOKEN: use at least 32"],
])("%j stops start-up with the setting's name and never its value", (env, problem) => {
  expect(() => readSettings(env)).toThrow(problem);
  expect(() => readSettings(env)).not.toThrow("hush-hush");
});

test("empty variables and unrelated ones change nothing", () => {
  const settings = readSettings({
    CLIENT_ID: "",
    PORT: " ",
    SORT: "1",
    AZURE_CLIENT_ID: "x",
    SSH_CLIENT: "x",
    NODE_DEV: "",
  });

  expect(settings).toMatchObject({ port: 3978, credentials: undefined, database: { dialect: "sqlite" } });
});

test("only the bot's own tenant and Teams are allowed unless others are named", () => {
  expect(readSettings({ CLIENT_ID, TENANT_ID, BOT_TYPE: "userassignedmsi" })).toMatchObject({
    credentials: { type: "UserAssignedMSI" },
    allowedTenants: [TENANT_ID.toLowerCase()],
    allowedChannels: ["msteams"],
  });
});

function saved(content) {
  const folder = tempFolder();
  write(folder, ".env", content);
  return join(folder, ".env");
}

test("an env file saved on Windows reads like a clean one, or says what is wrong", () => {
  expect(readEnvFile(saved("\ufeffPORT = \"80\"\r\n\r\n# note\r\nLOG_LEVEL='warn'\r\n"))).toEqual({
    PORT: "80",
    LOG_LEVEL: "warn",
  });
  expect(() => readEnvFile(saved(Buffer.from("\ufeffPORT=80", "utf16le")))).toThrow("Save it as UTF-8");
});

test.each(["set DATABASE_URL=hunter2", '$env:DATABASE_URL = "hunter2"', "setx DATABASE_URL hunter2", "hunter2"])(
  "the line %s is named by its number, and not shown",
  (line) => {
    const path = saved(`# note\r\nKEY="one\r\ntwo"\r\n${line}\r\nPORT=80`);

    expect(() => readEnvFile(path)).toThrow(`Line 4 of ${path} sets nothing`);
    expect(() => readEnvFile(path)).not.toThrow("hunter2");
  },
);

test("what dotenv reads is not taken for a mistake", () => {
  const path = saved("export A=1\n  # set B=2\nC=\nD='x\nset y=1\n' # note\nE: 5\nF=it's");
  expect(readEnvFile(path)).toEqual({ A: "1", C: "", D: "x\nset y=1\n", E: "5", F: "it's" });
});

test("the shell wins over the env file, unless its variable is empty", () => {
  const ENV_FILE = saved(`PORT=80\nDATABASE_URL=${postgres}`);

  expect(withEnvFile({ ENV_FILE, PORT: "81", DATABASE_URL: "" })).toMatchObject({ PORT: "81", DATABASE_URL: postgres });
});

test("a project needs no .env, but a file that ENV_FILE names must exist", () => {
  expect(withEnvFile({ PORT: "81" }, tempFolder())).toEqual({ PORT: "81" });
  expect(() => withEnvFile({ ENV_FILE: ".env.prod" }, tempFolder())).toThrow(/ENV_FILE names .*\.env\.prod/);
});

test("a setting of the team's own that is missing is said to be so", () => {
  expect(() => readEnv({ PAGER_URL: " " }, z.object({ PAGER_URL: z.url() }))).toThrow("PAGER_URL: It is not set.");
});
