import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { readSettings } from "#engine/settings/index.ts";
import { openDatabase, SCHEMA_VERSION, schemaVersionOf } from "#engine/store/index.ts";
import { openSqlite } from "#engine/store/sqlite.ts";
import { ann, deliver } from "./rig/chats.ts";
import type { Rig } from "./rig/index.ts";
import { startProxy } from "./rig/proxy.ts";
import { DATABASES, useRigs } from "./rig/suite.ts";

const { rigOn } = useRigs();

async function refusalOf(rig: Rig, env?: Record<string, string>) {
  const bot = rig.spawn(env);
  await expect(bot.listening).rejects.toThrow("exited (1)");
  return bot.complaints.filter((line) => !line.startsWith("{")).join("\n");
}

describe.each(DATABASES)("on %s", (database) => {
  test("instances that start together on an empty database all come up, and share their work", async () => {
    const { start, chats, order, endsWith } = await rigOn(database);
    const bots = await Promise.all([start(), start(), start(), start(), start()]);
    expect(await deliver(bots[4], chats.click(await order(bots[0], "job1"), ann, "Approve"))).toBe(200);
    await endsWith("job1", "Finished");
    expect(await Promise.all(bots.map((bot) => bot.kill("SIGTERM")))).toEqual([0, 0, 0, 0, 0]);
    expect(bots.flatMap(({ complaints }) => complaints)).toEqual([]);
  });

  test("an older build refuses a newer schema, and leaves it as it is", async () => {
    const rig = await rigOn(database);
    await (await rig.start()).kill("SIGTERM");
    const db = await openDatabase(readSettings({ DATABASE_URL: rig.databaseUrl }));
    await db.transaction((tx) => tx.script(`insert into schema_version values (${SCHEMA_VERSION + 1})`));
    expect(await refusalOf(rig)).toMatch(`schema version ${SCHEMA_VERSION + 1}, but this build knows only`);
    expect(await schemaVersionOf(db)).toBe(SCHEMA_VERSION + 1);
    await db.close();
  });
});

test("opening a new SQLite file waits for another process that is just writing to it", async () => {
  const path = join((await rigOn("sqlite")).folder, "new.db");
  const other = new DatabaseSync(path);
  other.exec("begin immediate");
  const [db] = await Promise.all([openSqlite(path), sleep(200).then(() => other.exec("commit"))]);
  other.close();
  expect(await schemaVersionOf(db)).toBe(0);
  await db.close();
});

describe("a start that fails names the setting, and shows neither a stack nor a password", () => {
  async function expectNamed(rig: Rig, name: string, value: string, cause: RegExp) {
    const message = await refusalOf(rig, { [name]: value });
    expect(message).toContain(name);
    expect(message).toMatch(cause);
    expect(message).not.toMatch(/hunter2|^\s+at /m);
  }

  test("for a port that is taken, or is no number", async () => {
    const rig = await rigOn("sqlite");
    await expectNamed(rig, "PORT", new URL(rig.chats.serviceUrl).port, /in use/);
    await expectNamed(rig, "PORT", "eighty", /whole number/);
  });

  test("for a SQLite path that cannot be used", async () => {
    const rig = await rigOn("sqlite");
    const notes = join(rig.folder, "notes.txt");
    writeFileSync(notes, "These are somebody's notes.\n".repeat(100));
    await expectNamed(rig, "DATABASE_URL", `file:${notes}`, /not a database/);
    await expectNamed(rig, "DATABASE_URL", `file:${join(notes, "bot.db")}`, /notes\.txt/);
    await expectNamed(rig, "DATABASE_URL", `file:${rig.folder}`, /open/i);
  });

  test("for a PostgreSQL server that hangs up, or lacks the database or the role", async () => {
    const rig = await rigOn("postgres");
    const rude = await startProxy(rig.databaseUrl, () => () => true);
    const changed = (url: string, parts: Partial<URL>) =>
      Object.assign(new URL(url), { password: "hunter2" }, parts).href;
    await expectNamed(rig, "DATABASE_URL", changed(rude.url, {}), /terminated/);
    await expectNamed(rig, "DATABASE_URL", changed(rig.databaseUrl, { pathname: "absent" }), /"absent" does not exist/);
    await expectNamed(rig, "DATABASE_URL", changed(rig.databaseUrl, { username: "nobody" }), /"nobody" does not exist/);
    rude.close();
  });

  test("for a PostgreSQL role that may not create tables", async () => {
    const rig = await rigOn("postgres");
    const db = await openDatabase(readSettings({ DATABASE_URL: rig.databaseUrl }));
    await db.transaction((tx) => tx.script("create role guest login; revoke create on schema public from public"));
    await db.close();
    await expectNamed(rig, "DATABASE_URL", rig.databaseUrl.replace("postgres@", "guest@"), /permission denied/);
  });
});
