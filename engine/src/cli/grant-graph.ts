import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { AzureCliCredential } from "@azure/identity";
import { readEnvFile } from "../settings/env-file.ts";
import { grantGraphPermissions } from "./graph-permissions.ts";

try {
  const { values } = parseArgs({
    options: { env: { type: "string", default: "dev" }, "client-id": { type: "string" } },
  });
  const file = `env/.env.${values.env}`;
  const provisioned = existsSync(file) ? readEnvFile(file) : {};
  const clientId = values["client-id"] ?? provisioned.BOT_ID;
  if (!clientId)
    throw new Error(
      `${file} has no BOT_ID. Provision the bot first, or name it with --env <name> or --client-id <id>.`,
    );
  for (const line of await grantGraphPermissions(clientId, new AzureCliCredential())) console.log(line);
  console.log("A managed identity can take up to a day to get new permissions. Requests that wait for them are kept.");
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
