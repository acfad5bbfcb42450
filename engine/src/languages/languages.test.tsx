import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defineBot, defineLanguage, Input, wordsFor } from "#kit";
import { toolCall } from "#kit/testing";
import { ana, ask, asked, ben, cy, operator, start, YesNo } from "../../../test/support/teams.tsx";
import { setUp } from "../agent/test-support.ts";
import { REASONS, SENTENCES } from "./catalogue.ts";
import { explained, problemsIn, SHIPPED } from "./index.ts";
import { readTypedNumber } from "./numbers.ts";

const inLocale = (locale: string) => wordsFor({ locale });

describe("the catalogue", () => {
  test.each(SHIPPED)("%s has every sentence with the same placeholders, and says who translated it", (language) => {
    const file = JSON.parse(readFileSync(new URL(`${language}.json`, import.meta.url), "utf8"));
    expect(Object.keys(file.sentences).sort()).toEqual([...SENTENCES, ...REASONS].sort());
    expect(problemsIn(file.sentences)).toEqual([]);
    expect(file.translatedBy).toContain("language model");
    expect(inLocale(language).wording).toEqual(file.sentences);
  });

  test("has no sentence that nothing says", () => {
    const source = ["../", "../../../templates/bot/src/"]
      .map((path) => new URL(path, import.meta.url))
      .flatMap((root) =>
        readdirSync(root, { recursive: true, encoding: "utf8" })
          .filter((name) => /\.tsx?$/.test(name) && !/^languages|\.test\./.test(name))
          .map((name) => readFileSync(new URL(name, root), "utf8")),
      )
      .join();
    const isSaid = (text: string) => source.includes(JSON.stringify(text)) || source.includes(`'${text}'`);
    expect([...SENTENCES, ...REASONS].filter((text) => !isSaid(text))).toEqual([]);
  });

  test("chooses by language, and falls back to English", () => {
    const approveIn = (locale: string) => inLocale(locale)("Approve");
    expect(["de-CH", "DE_de"].map(approveIn)).toEqual(["Genehmigen", "Genehmigen"]);
    expect(["it-IT", "x", "../de", "qq-QQ", ""].map(approveIn)).toEqual(Array(5).fill("Approve"));
  });

  test("plurals and lists are the language's own, and a value stays text", () => {
    const t = inLocale("pl-PL");
    const counted = [1, 3, 5, 22].map((count) => t("{count} rows", { count }));
    expect(counted).toEqual(["1 wiersz", "3 wiersze", "5 wierszy", "22 wiersze"]);
    expect(inLocale("es").list(["Ana", "Ben", "Inés"], "and")).toBe("Ana, Ben e Inés");
    expect(t("{name} (for {holder})", { name: "{holder} $&", holder: "Ben" })).toBe("{holder} $& (za: Ben)");
  });

  test("a stored reason is translated, with the reasons inside it, and someone's own is not", () => {
    const stored =
      "the group Finance could not be looked up: the directory has no such group; Ben could not be reached: no idea";
    expect(explained(inLocale("de"), stored)).toBe(
      "Die Gruppe Finance konnte nicht nachgeschlagen werden: das Verzeichnis kennt diese Gruppe nicht; Ben war nicht erreichbar: no idea",
    );
  });

  test("a team rewords a sentence for one region, or adds a language", () => {
    defineLanguage("de-AT", { "Hand on": "Abgeben" });
    defineLanguage("nl", { "Asked by {name}.": "Gevraagd door {name}." });

    const [austrian, dutch] = [inLocale("de-AT"), inLocale("nl-BE")];
    expect([austrian("Hand on"), austrian("Approve"), inLocale("de-DE")("Hand on")]).toEqual([
      "Abgeben",
      "Genehmigen",
      "Weitergeben",
    ]);
    expect([dutch("Asked by {name}.", { name: "Ana" }), dutch("Approve")]).toEqual(["Gevraagd door Ana.", "Approve"]);
  });

  test.each([
    ["Dutch please", {}, "is not a language tag"],
    ["nl", { "Hand over": "Doorgeven" }, "is not a sentence"],
    ["nl", { "Asked by {name}.": "Gevraagd door {naam}." }, "cannot use {naam}"],
    ["nl", { "Asked by {name}.": "Gevraagd." }, "lacks {name}"],
    ["nl", { "{count} rows": { one: "1 rij" } }, "`other`"],
    ["nl", { Approve: " " }, "needs some text"],
  ])("refuses %s %j", (locale, wording, problem) => {
    expect(() => defineLanguage(locale, wording as never)).toThrow(problem);
  });
});

test.each([
  ["en-US", "1234.5", "1234.5"],
  ["en-US", "1,234.50", "1234.50"],
  ["en-US", "1,234,567", "1234567"],
  ["en-US", "1,234", undefined],
  ["en-US", "12,50", undefined],
  ["en-IN", "12,34,567", "1234567"],
  ["de-DE", "1.234,50", "1234.50"],
  ["de-DE", "−12,5", "-12.5"],
  ["de-DE", "1.234", undefined],
  ["de-DE", "12.50", undefined],
  ["de-DE", "1,234.50", undefined],
  ["de-CH", "1'234.50", "1234.50"],
  ["fr-FR", "1\u202f234,5", "1234.5"],
  ["pl-PL", "1 234", "1234"],
  ["pl-PL", "1 23", undefined],
  ["ja-JP", "１２３４．５", "1234.5"],
])("in %s, %s is read as %s", (locale, typed, read) => {
  expect(readTypedNumber(typed, { locale })).toBe(read);
});

const amount = (
  <>
    <YesNo />
    <Input name="amount" label="Betrag" type="number" decimals={2} required />
  </>
);

describe("an approval", () => {
  test("is shown in the requester's language, and refuses each person in their own", async () => {
    const { teams, chat, answers } = await ask({ approvers: [ben] }, amount);
    teams.setLocale(ana, "de-DE", "Europe/Berlin");
    teams.setLocale(cy, "fr-FR");
    teams.setLocale(ben, "pl-PL");
    await chat.say("go");
    const card = chat.lastCard;
    expect(card.text).toMatch(/Antworten kann bis .*: Ben\.\nAngefragt von Ana\./);
    expect(JSON.stringify(card.card)).toMatch(/"\{\{DATE\((.{19}Z), SHORT\)\}\} \{\{TIME\(\1\)\}\}"/);

    await card.click("Approve", { as: cy });
    expect(chat.lastMessage.text).toBe("Cy: Cette demande n’est ouverte qu’à Ben.");
    await card.click("Approve", { as: ben, fields: { amount: 1.005 } });
    expect(chat.lastMessage.text).toContain("Betrag może mieć najwyżej 2 miejsca po przecinku.");

    // Everyone changes language, and the run is replayed.
    teams.setLocale(ana, "ja-JP");
    await teams.restart();
    await card.click("Approve", { as: ben, fields: { amount: 1234.5 } });

    expect(answers).toMatchObject([{ value: "yes", fields: { amount: 1234.5 } }]);
    expect(card.text).toContain("„Approve“ gewählt von Ben.\nBetrag\n1.234,50");
  });

  test.each([[{ askIn: "each" }], [{ askIn: ben }]])(
    "in someone's own chat is in the language that they last used",
    async (place) => {
      const approval = { approvers: [ben], ...place };
      const { teams, ran } = await setUp(["Hola.", toolCall("pay", { to: "Approve" }), "Done."], {
        tool: { approval },
      });
      const [anas, bens] = [teams.personalChat(ana), teams.personalChat(ben)];
      teams.setLocale(ana, "de-DE", "Asia/Tokyo");
      teams.setLocale(ben, "es-ES");
      await bens.say("hola");
      await anas.say("pay");

      expect(anas.lastMessage.text).toMatch(/^Ich habe die Anfrage “pay erlauben\?.* GMT\+9: Ben\.$/);
      expect(bens.lastCard.text).toContain("¿Permitir pay?");
      expect(bens.lastCard.text).toContain('"Approve"');
      await teams.restart();
      await bens.lastCard.click("Aprobar");

      expect(ran).toHaveLength(1);
      expect(bens.lastCard.text).toContain("«Aprobar»");
    },
  );

  test("leaves the same audit trail in every language", async () => {
    async function trailIn(locale: string) {
      const { teams } = await setUp([toolCall("pay", { to: "Zoe" }), "Done."]);
      const chat = teams.personalChat(ana);
      teams.setLocale(ana, locale);
      await chat.say("pay");
      await chat.lastCard.click(inLocale(locale)("Approve"));
      const rows = (await operator(teams, "audit")).rows();
      return JSON.stringify(rows).replace(/[\da-f]{48}|\d{4}-[\d-]+T[\d:.]+Z/g, "");
    }
    const english = await trailIn("en-GB");
    expect(english).toContain("Allow pay?");
    expect(await trailIn("ja-JP")).toBe(english);
  });

  test("by text takes a number as the locale writes it, and refuses an ambiguous one with an example", async () => {
    const { teams, answers } = await ask({}, amount);
    const chat = teams.chat("sms-1", "personal", [ana], "sms");
    teams.setLocale(ana, "de-DE", "Europe/Berlin");
    await chat.say("go");
    const [reply] = /Approve \w{6}/.exec(chat.lastMessage.text) ?? [];
    expect(chat.lastMessage.text).toMatch(/Betrag: \(eine Zahl\).*MES?Z: Ana/s);

    await chat.say(`${reply}\nBetrag: 1.234`);
    expect(chat.lastMessage.text).toContain("eindeutig lesbare Zahl sein, etwa 1234 oder 1.234,5.");
    expect(answers).toEqual([]);

    await chat.say(`${reply}\nBetrag: 1.234,50`);
    expect(answers).toMatchObject([{ fields: { amount: 1234.5 } }]);
  });

  test("in English makes no formatter", async () => {
    const names = ["NumberFormat", "DateTimeFormat", "PluralRules", "ListFormat"] as const;
    const spies = [...names.map((name) => vi.spyOn(Intl, name)), vi.spyOn(Date.prototype, "toLocaleString")];
    onTestFinished(() => void vi.restoreAllMocks());
    const { teams, card, answers } = await asked({ approvers: [ben, cy], needed: 2 }, amount);
    teams.setLocale(ben, "en-NZ", "Pacific/Auckland");
    for (const as of [ben, ben, cy]) await card.click("Approve", { as, fields: { amount: 1234.5 } });

    expect(answers).toHaveLength(1);
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
  });
});

test.each(["und", "et", "y", "oraz", "と", "、", "和"])(
  "a command takes both people when they are joined by %s",
  async (word) => {
    const bot = defineBot();
    bot.onCommand("approve", ({ thread, argument, mentions }) =>
      thread.post(`${argument}: ${mentions.map(({ name }) => name)}`),
    );
    const chat = (await start(bot)).groupChat(ana, ben, cy);

    await chat.say(`approve deploy @Ben ${word} @Cy`, { mention: [ben, cy] });

    expect(chat.texts).toEqual(["deploy: Ben,Cy"]);
  },
);
