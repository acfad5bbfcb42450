import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { DatabaseSettings } from "../store/index.ts";
import type { Variables } from "./variables.ts";

const isFile = (url: string) => /^file:/i.test(url);

export function databaseProblems(given: Variables, isProduction: boolean, isOnAppService: boolean): string[] {
  const url = given.DATABASE_URL;
  if (!url) return isProduction ? ["DATABASE_URL is missing. Production must say where approvals are kept."] : [];
  if (!isFile(url)) return URL.canParse(url) ? [] : ["DATABASE_URL is not a valid URL. Percent-encode the password."];
  if (/^file:(:memory:|.*[?&]mode=memory)/i.test(url)) {
    return ["DATABASE_URL must name a file: memory would lose approvals."];
  }
  if (/^file:\/\/(?!\/|localhost\/|[a-z]:)/i.test(url)) {
    return ["DATABASE_URL names a host after file://. Write file:<path> for a relative path."];
  }
  return isOnAppService ? ["DATABASE_URL must be PostgreSQL on App Service, whose disk would lose approvals."] : [];
}

export function databaseOf(given: Variables): DatabaseSettings {
  const url = given.DATABASE_URL ?? "file:.data/bot.db";
  if (isFile(url)) {
    const path = /^file:\/\//i.test(url) ? fileURLToPath(url) : resolve(url.slice("file:".length));
    return { dialect: "sqlite", path };
  }
  const entra = given.DATABASE_AUTH === "entra" ? { clientId: given.CLIENT_ID } : undefined;
  return { dialect: "postgres", url, entra };
}
