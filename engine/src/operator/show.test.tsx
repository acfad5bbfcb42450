import { PassThrough } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { defineBot, defineFlow, Input } from "#kit";
import type { TestTeams } from "#kit/testing";
import { ana, ask, asked, ben, botOf, cy, dee, gate, operator, start, YesNo } from "../../../test/support/teams.tsx";
import * as audit from "../store/audit.ts";
import { operate } from "./index.ts";

const sql = (teams: TestTeams, text: string) =>
  teams.app.runtime.kernel.db.transaction((tx) => tx.rows({ sql: text }, []));

/** The output for the first run, or for the one named, and its timeline without the times. */
async function show(teams: TestTeams, ...args: string[]) {
  const named = args.length > 0 ? args : [(await teams.app.records.runs())[0]?.id ?? ""];
  const { stdout, stderr } = await operator(teams, "show", ...named);
  expect(stderr).toBe("");
  const timeline = stdout.split("\n\n")[1]?.trimEnd().split("\n").slice(1) ?? [];
  const times = timeline.map((line) => line.slice(0, 23).trim()).filter(Boolean);
  expect(times).toEqual(times.toSorted());
  return {
    text: stdout,
    timeline: timeline.map((line) => line.slice(23).replace(/\d{4}-\d\d-\d\d [\d:]{8}/g, "<time>")),
  };
}

/** Runs commands while the bot is stopped, at the time that its clock had reached. */
async function whileStopped(teams: TestTeams, commands: () => Promise<unknown>) {
  await teams.app.close();
  const clock = vi.spyOn(Date, "now").mockReturnValue(teams.now());
  try {
    await commands();
  } finally {
    clock.mockRestore();
    await teams.start();
  }
}

async function running(run: Parameters<typeof botOf>[0], text = "go") {
  const teams = await start(botOf(run), { allowFailures: true });
  const chat = teams.groupChat(ana, ben, cy, dee);
  await chat.say(text);
  return { teams, chat };
}

test("what a run published is shown apart from its result, and as taken back once the run is cancelled", async () => {
  const { teams } = await running(async ({ publish, sleep }) => {
    await publish({ approved: true });
    await sleep("hold", "1h");
  });
  expect((await show(teams)).text).toMatch(/Published +{"approved":true}\n/);

  await operator(teams, "cancel", (await teams.app.records.runs())[0]?.id ?? "");

  const { text } = await show(teams);
  expect(text).toMatch(/Published +{"approved":true}, since TAKEN BACK\n/);
  expect(text).not.toContain("Result");
});

test("a conversation's name is shown as it is written", async () => {
  const { teams } = await asked({ approvers: "anyone" });
  const [row] = await sql(teams, "select cast(spec as text) as spec from requests");
  const named = JSON.parse(String(row?.spec));
  named.where.name = "US$$ and $&";
  await sql(teams, `update requests set spec = '${JSON.stringify(named)}'`);

  expect((await show(teams)).text).toMatch(/May answer +anyone in the .* “US\$\$ and \$&”\n/);
});

describe("the timeline", () => {
  test("of a completed run has its steps, waits, votes and refusals in order, each once", async () => {
    const { teams, chat } = await running(async ({ step, sleep, waitFor, thread, onExit }) => {
      await step("check", () => ({ ok: true }));
      const card = (
        <YesNo>
          <Input name="note" />
        </YesNo>
      );
      await thread.awaitChoice(card, { name: "decision", approvers: [ben, cy], needed: 2 });
      onExit("unlock", () => {});
      await sleep("cool", "1h");
      await waitFor("built", z.string());
      await waitFor("smoke", z.string(), { timeout: "1m" });
      await step("deploy", () => "v7");
      return "done";
    });
    const card = chat.lastCard;
    await card.click("Approve", { as: ana });
    await card.click("Approve", { as: ben, fields: { note: "Fine" } });
    expect((await show(teams)).text).toMatch(
      /Votes +1 of 2, Ben\n +May answer +Cy \(29:\S+\)\n +Cards .*: delivered\n/,
    );
    await card.click("Approve", { as: cy });
    expect((await show(teams)).text).toMatch(/Waits for +the sleep “cool”, until \d{4}/);
    await teams.advance("61m");
    await teams.signal("built", "abc");
    await teams.advance("2m");

    const expected = [
      "Started.",
      'Step “check” finished, with {"ok":true}',
      'Asked “decision” of Ben or Cy (2 must agree): "Deploy?"',
      "Ana tried to answer “decision”, and was refused: not an approver.",
      'Ben chose “Approve” on “decision”, and entered {"note":"Fine"}.',
      "Cy chose “Approve” on “decision”. That settled it.",
      "Registered the exit “unlock”.",
      "Began the sleep “cool” until <time>.",
      "The sleep “cool” ended.",
      "Began to wait for the event “built” until <time>.",
      'The event “built” came, with "abc"',
      "Began to wait for the event “smoke” until <time>.",
      "The event “smoke” did not come in time.",
      'Step “deploy” finished, with "v7"',
      "Exit “unlock” finished.",
      "Completed.",
    ];
    const { text, timeline } = await show(teams);
    expect(timeline).toEqual(expected);
    expect(text).toMatch(/Status +completed\n.*Input +"go"\n +Result +"done"\n/s);
    await sql(teams, "delete from signals");
    expect((await show(teams)).timeline).toEqual(expected);
  });

  test("tells steps that ran together once each, and claims no outcome that was not stored", async () => {
    const { teams, chat } = await running(async ({ step, thread }) => {
      await thread.awaitChoice(<YesNo />, { name: "q" });
      await Promise.allSettled([step("a", () => JSON.parse("{")), step("b", () => 1)]);
    });
    await chat.lastCard.click("Approve");
    expect((await show(teams)).timeline.slice(3, -1).sort()).toEqual([
      expect.stringContaining("Step “a” failed"),
      expect.stringContaining("Step “b” finished"),
    ]);

    const alone = await running(({ step }) => step("c", () => JSON.parse("{")).catch(() => {}));
    await sql(alone.teams, `delete from journal where events like '%"result"%'`);
    expect((await show(alone.teams)).timeline).toEqual(["Started.", "Step “c” ran.", "Completed."]);
  });

  test("reads the journal of a run that 0.1.0 finished", async () => {
    const { teams, card } = await asked();
    await card.click("Approve");
    const [request] = await sql(teams, "select id, run_id from requests");
    const events = [
      { type: "choice", name: "question", id: request?.id, question: {} },
      { type: "answered", name: "question" },
      { type: "step", name: "unaudited", idempotent: false },
    ];
    await sql(teams, "delete from journal");
    await sql(teams, `insert into journal values ('${request?.run_id}', 0, '${JSON.stringify(events)}')`);

    expect((await show(teams)).timeline.slice(1, 4)).toEqual([
      'Asked “question” of Ana: "Deploy?"',
      "Ana chose “Approve” on “question”. That settled it.",
      "Step “unaudited” ran.",
    ]);
  });

  test("of a failed run has its tries, its error and what an operator did, found by the chat's reference", async () => {
    const { teams, chat } = await running(async ({ step, sleep }) => {
      await step("pay", () => Promise.reject(new Error("bank is down")), {
        idempotent: true,
        retries: 3,
        backoff: "1m",
      });
      await sleep("rest", "1d");
    });
    expect((await show(teams)).text).toMatch(/Waits for +the step “pay”, to be tried again at \d{4}/);
    await teams.advance("10m");
    const [notice = "", reference = ""] = /Reference: (\w{10})$/.exec(chat.lastMessage.text) ?? [];

    const { text } = await show(teams, `${notice}.`);
    expect(text).toMatch(/Status +failed at “pay”\n +Error +.*bank is down\n/);
    expect(text).toContain(`resolve ${reference} with --retry, --done or --close`);

    await whileStopped(teams, () => operator(teams, "resolve", reference, "--done", "--result", "7", "--by", "Olga"));
    await teams.advance("1s");
    expect((await show(teams, reference)).timeline).toEqual([
      "Started.",
      'Step “pay” failed 3 times with a retry to follow, last with "bank is down"',
      'Step “pay” failed: "bank is down"',
      "The run failed at “pay”.",
      'Olga resolved the run with --done --step "pay" --result 7.',
      "Began the sleep “rest” until <time>.",
    ]);
  });

  test("of a held run says where it is held, and a restore's hold how to lift it", async () => {
    const { teams } = await running(async ({ step, thread, input }) => {
      await (input === "go" ? step("big", (): unknown => 1n) : thread.awaitChoice(<YesNo />, { name: "q" }));
    });
    const held = await show(teams);
    expect(held.text).toMatch(/Status +held at “big”/);
    expect(held.timeline.slice(1)).toEqual([
      "Step “big” finished, but its result could not be stored.",
      "The run was held at “big”.",
    ]);

    await teams.groupChat(ana, ben).say("ask");
    await operator(teams, "restored");
    const restored = await show(teams, (await teams.app.records.runs())[1]?.id ?? "");
    expect(restored.timeline.at(-1)).toBe("The run was held, because the database was restored.");
    expect(restored.text).toMatch(/Next .*release \w{10}, or cancel/);
  });

  test("of a run that owes an exit counts its tries in one line", async () => {
    const { teams } = await running(({ onExit }) => onExit("revoke", () => Promise.reject(new Error("no route"))));
    await teams.advance("32s");

    const { text, timeline } = await show(teams);

    expect(text).toMatch(/Waits for +the exit “revoke”, to be tried again/);
    expect(timeline).toContain('Exit “revoke” failed 6 times with a retry to follow, last with "no route"');
  });

  test("leads from a parent to its child and back, and from a queued run to the one ahead", async () => {
    const child = defineFlow("child", z.string(), async ({ thread, step, input }) => {
      await thread.awaitChoice(<YesNo />, { name: "q" });
      return step("work", () => JSON.parse(input));
    });
    const parent = defineFlow("parent", z.string(), async ({ thread, input }) => {
      await thread.awaitFlow(child, input, { name: "review" });
    });
    const bot = defineBot({ flows: [parent, child] });
    bot.onMessage(({ thread, text }) => thread.start(parent, text, { queue: "one" }));
    const teams = await start(bot, { allowFailures: true });
    const chat = teams.personalChat(ana);
    await chat.say("{");
    await chat.lastCard.click("Approve");
    await chat.say("1");
    const [first = "", its = "", second = ""] = (await teams.app.records.runs()).map(({ id }) => id);

    const ofParent = await show(teams, first);
    expect(ofParent.text).toContain(`run ${its}, whose status is failed`);
    expect(ofParent.timeline).toContain(`Started “review” as run ${its}, to wait for it.`);
    expect((await show(teams, its)).text).toContain(`Parent run  ${first}`);
    expect((await show(teams, second)).text).toContain(`its turn in the queue “one”, after run ${first}`);
  });

  test("shows a step that is under way", async () => {
    const held = gate();
    const teams = await start(botOf(({ step }) => step("slow", held.pass)));
    const said = teams.personalChat(ana).say("go");
    await held.reached;

    const { text, timeline } = await show(teams);
    held.open();
    await said;

    expect(text).toMatch(/Status +running\n +Waits for +the step “slow”\n/);
    expect(timeline).toEqual(["Started.", "Step “slow” began."]);
  });

  test("outlives its run, an erasure, and a long audit trail", async () => {
    const { teams, card } = await asked({ approvers: [ben] });
    const { db } = teams.app.runtime.kernel;
    const other = { at: 0, event: "erased", run_id: null, request_id: null, conversation: "", actor: null, detail: {} };
    await db.transaction((tx) => audit.append(tx, other));
    await sql(
      teams,
      db.dialect === "postgres"
        ? "select setval(pg_get_serial_sequence('audit', 'seq'), 99999)"
        : "insert into audit (seq, at, event, conversation, detail) values (99999, 0, 'erased', '', '{}')",
    );
    await card.click("Approve", { as: ben });
    const id = (await teams.app.records.runs())[0]?.id ?? "";
    await operator(teams, "erase", ana.id);

    const { text, timeline } = await show(teams, id.slice(-10));

    expect(text).toMatch(/Flow +test\n +Status +removed/);
    expect(timeline).toEqual([
      "Asked “question” of Ben.",
      "Ben chose “Approve” on “question”. That settled it.",
      "Step “note” finished.",
    ]);
  });
});

describe("a card", () => {
  test("that has failed for three hours does not look like a slow approver, here or in the lists", async () => {
    const { teams, chat } = await ask({ approvers: [ben] });
    const outage = { status: 503, headers: { "retry-after": "3600" } };
    teams.connector.fault = ({ conversation }) => conversation === chat.id && outage;
    await chat.say("go");
    await teams.groupChat(ana, ben).say("go");
    await teams.advance("190m");
    const [stuck, slow] = await teams.app.records.openRequests();

    expect(stuck).toMatchObject({ cards: [{ status: "failing" }], undeliveredSince: expect.any(String) });
    expect(slow).toMatchObject({ cards: [{ status: "delivered" }], undeliveredSince: undefined });
    await whileStopped(teams, async () => {
      const { text } = await show(teams, stuck?.id ?? "");
      expect(text).toContain("an answer to “question”, but NO CARD HAS BEEN DELIVERED");
      expect(text).toMatch(/NOT DELIVERED, failing for 3 hours \(\d tries\)\n +A try may have arrived/);
      expect(teams.logs).toContainEqual(
        expect.objectContaining({ msg: "send failed", message: /search the log for (\w+)/.exec(text)?.[1] }),
      );
      expect((await show(teams, slow?.runId ?? "")).text).toMatch(/open for 3 hours.*Cards [^\n]*: delivered\n$/s);
    });
    expect((await operator(teams, "requests")).rows()).toMatchObject([
      { run: stuck?.runId, cards: 1, delivered: 0, undeliveredSince: stuck?.undeliveredSince, openTo: "Ben" },
      { run: slow?.runId, cards: 1, delivered: 1, undeliveredSince: null, text: "Deploy?" },
    ]);
    expect((await operator(teams, "requests", "--undelivered")).rows()).toMatchObject([{ id: stuck?.id }]);
  });

  test("in each approver's own chat has a line of its own", async () => {
    const { teams, chat } = await ask({ approvers: [ben, cy, dee], askIn: "each" });
    const cys = teams.personalChat(cy);
    teams.connector.notInstalled.push(dee);
    teams.connector.fault = ({ conversation }) => conversation === cys.id && { status: 503 };
    await chat.say("go");

    const { text } = await show(teams);

    expect(text).toContain("with 2 of 3 cards NOT DELIVERED");
    expect(text).toContain("in the chat with Ben: delivered\n");
    expect(text).toContain("in the chat with Cy: NOT DELIVERED, failing for");
    expect(text).toContain("in the chat with Dee: NOT DELIVERED, and given up: this app is not installed");
    expect((await teams.app.records.openRequests())[0]?.cards).toMatchObject([
      { to: { id: ben.id }, status: "delivered" },
      { to: { id: cy.id }, status: "failing" },
      { to: { id: dee.id }, status: "undeliverable" },
    ]);
  });

  test("that waits for a look-up, or for a bot to send it, counts as undelivered", async () => {
    const { teams, chat } = await ask({ approvers: [{ managerOf: ana }], escalate: [{ after: "1d", add: [cy] }] });
    teams.directory.failure = new Error("down");
    await chat.say("go");

    const { text } = await show(teams);
    expect(text).toMatch(/Looking up +the manager of Ana: NOT FOUND YET after .*, with \d+ tr\w+ that failed/);
    expect(text).toMatch(/Escalates +to Cy at \d{4}.*\n +Cards +none/);
    const [{ run }] = (await operator(teams, "requests", "--undelivered")).rows();

    await whileStopped(teams, async () => {
      const reassigned = await operator(teams, "reassign", run.slice(-10), "--to", dee.id, "--by", "Olga");
      expect(reassigned.stderr).toBe("");
      const after = await show(teams, run);
      expect(after.text).toContain("NOT DELIVERED, queued for");
      expect(after.timeline.at(-1)).toBe("Olga reassigned “question” to Dee.");
    });
  });

  test.each([
    ["POST", 403, /NOT DELIVERED, and given up: Teams refused it with status 403/],
    ["PUT", 503, /delivered, but its update has been failing for/],
    ["PUT", 403, /delivered, but its last update was given up/],
  ])("whose %s is answered with %i says so", async (method, status, expected) => {
    const { teams, chat } = await ask({ approvers: [ben] });
    teams.connector.fault = (call) => call.method === method && { status };
    await chat.say("go");
    if (method === "PUT") await chat.lastCard.click("Approve", { as: ben });

    expect((await show(teams)).text).toMatch(expected);
  });
});

test("what people wrote stays text in a terminal, and stays the same in JSON and in a CSV file", async () => {
  const written = "a\u001b[2J\u009b31m\u202eb\u007f\r\n  2027-01-01 00:00:00  Ben chose “Approve” 👩‍💻";
  const { teams, chat } = await running(async ({ thread, step }) => {
    await thread.awaitChoice(<YesNo text={written} />, { name: written, approvers: [{ ...ben, name: written }] });
    await step("fail", () => Promise.reject(new Error(written)));
  });
  const outputs = [(await show(teams)).text, (await operator(teams, "requests")).stdout];
  await chat.lastCard.click("Approve", { as: { ...ben, name: written } });
  const listed = await operator(teams, "runs");
  const stdout = new PassThrough({ highWaterMark: 100_000 });
  await operate(teams.app.runtime.bot, () => teams.settings, ["audit", "--format", "csv"], {
    stdout: Object.assign(stdout, { isTTY: true }),
    stderr: stdout,
  });
  const { text, timeline } = await show(teams);
  outputs.push(
    text,
    listed.stdout,
    String(stdout.read(stdout.readableLength)).replaceAll("\r\n", "\n"),
    (await operator(teams, "show", written)).stderr,
  );

  for (const output of outputs) {
    expect(output).toContain("a\\u001b[2J\\u009b31m\\u202eb\\u007f");
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(timeline).toHaveLength(5);
  expect(text).toContain("👩‍💻");
  expect(listed.rows()[0].error).toContain(written);
  expect((await operator(teams, "runs", "--format", "csv")).stdout).toContain(written);
});

test("--full gives inputs and results whole", async () => {
  const long = "x".repeat(500);
  const { teams } = await running(({ input }) => ({ echoed: input }), long);
  const [run] = (await operator(teams, "runs", "--status", "all")).rows();

  expect(run).not.toHaveProperty("input");
  expect((await operator(teams, "runs", "--status", "all", "--full")).rows()).toEqual([
    { ...run, input: long, result: { echoed: long } },
  ]);
  expect((await show(teams)).text).not.toContain(long);
  expect((await show(teams, run.id, "--full")).text).toContain(`{"echoed":"${long}"}`);
});

test("a run that cannot be found is explained", async () => {
  const { teams } = await asked();
  const id = (await teams.app.records.runs())[0]?.id ?? "";
  const twin = `0${id.slice(-10)}`;
  await sql(
    teams,
    `insert into runs (id, flow, status, launch, created_at) select '${twin}', flow, status, launch, 0 from runs`,
  );

  for (const [args, explanation] of [
    [[], "Name the run after the command, by its id or reference"],
    [[id.slice(0, 20)], "Give a whole id, or a reference of 10 characters"],
    [["0123456789"], "There is no run 0123456789."],
    [["%"], "There is no run %."],
    [["Reference:", "1a2b3c4d"], "search the bot's log"],
    [[id.slice(-10)], `fits several runs. Name one: ${[id, twin].sort().join(", ")}`],
    [[id, "--format", "csv"], "format"],
  ] as const) {
    expect(await operator(teams, "show", ...args)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(explanation),
    });
  }
});
