import { expect, onTestFinished, test, vi } from "vitest";
import { startPostgres } from "../../../test/support/postgres.ts";
import { requirePassword } from "../../../test/toolkit/support/passwords.ts";
import { entraPassword } from "./entra.ts";
import { openPostgres } from "./postgres.ts";

const access = (token: string) => ({ token, expiresOnTimestamp: Date.now() + 3600_000 });

test("each new connection signs in to PostgreSQL with the token of the moment", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const url = await requirePassword(postgres.url, "first-token");
  const getToken = vi.fn(async (_scope: string | string[]) => access("first-token"));
  const db = openPostgres(url, entraPassword("identity", { getToken }));
  onTestFinished(() => db.close());
  const query = () => db.transaction((tx) => tx.script("select 1")).then(() => "answered", String);

  expect(await query()).toBe("answered");
  expect(getToken).toHaveBeenCalledWith("https://ossrdbms-aad.database.windows.net/.default");

  await requirePassword(postgres.url, "second-token");
  await postgres.down();
  await postgres.up();
  await expect.poll(query).toContain("password authentication failed");
  getToken.mockResolvedValue(access("second-token"));
  expect(await query()).toBe("answered");
});

test("a failed sign-in says how to fix it", async () => {
  const failing = { getToken: () => Promise.reject(new Error("no identity")) };
  await expect(entraPassword("abc", failing)()).rejects.toThrow("Assign the managed identity abc");
  await expect(entraPassword(undefined, { getToken: async () => null })()).rejects.toThrow("az login");
});
