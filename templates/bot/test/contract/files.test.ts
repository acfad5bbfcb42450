// Files in both directions.
import { expect, test, vi } from "vitest";
import { defineBot } from "#kit";
import { startTeams, user } from "#kit/testing";

const ana = user("Ana");
const bytes = Buffer.from("a,b");

/** The start of a GIF, which is all that says what it is. */
const gif = (width: number) => Buffer.from([...Buffer.from("GIF89a"), width % 256, width >> 8, 1, 0]);

const bot = defineBot();
bot.onCommand("read", ({ thread, files }) =>
  thread.post(`Read: ${files.map((file) => `${file.name} ${file.contentType} ${Buffer.from(file.bytes)}`).join("; ")}`),
);
bot.onCommand("image", ({ thread, argument }) =>
  thread.postImage({ name: "line.gif", contentType: "image/gif", bytes: gif(Number(argument)) }),
);
bot.onCommand("report", ({ thread, from }) => thread.to(from).offerFile({ name: "report.csv", bytes }));

test("attached files and pasted images reach the handler, and the HTML echo does not", async () => {
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.say("read", {
    files: [
      { name: "Data.CSV", bytes },
      { name: "image", bytes, contentType: "image/png" },
    ],
  });

  expect(chat.texts).toEqual(["Read: Data.CSV text/csv a,b; image image/png a,b"]);
});

test("a file past a limit is reported by name, and the others are read", async () => {
  const chat = (await startTeams(bot)).personalChat(ana);
  const small = ["2", "3", "4", "5", "6"].map((name) => ({ name: `${name}.txt`, bytes }));

  await chat.say("read", { files: [{ name: "huge.zip", bytes: Buffer.alloc(11 * 1024 * 1024) }, ...small] });

  expect(chat.texts[0]).toMatch(/“huge.zip”: it is larger than 10 MB.\n.*“6.txt”: I take at most 5 files/);
  expect(chat.texts[1]?.match(/\d\.txt/g)).toEqual(["2.txt", "3.txt", "4.txt", "5.txt"]);
});

test("a file that comes with no address is reported", async () => {
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.send({ text: "read", attachments: [{ contentType: "reference", name: "offer.pdf" }] });

  expect(chat.texts[0]).toContain("I could not read “offer.pdf”: Teams gave me no address");
});

test("a pasted image that is not there yet is tried again, and its bytes say what it is", async () => {
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);
  vi.spyOn(teams.connector.files, "get").mockReturnValueOnce(undefined);

  await chat.say("read", { files: [{ name: "image", bytes: gif(1), contentType: "application/octet-stream" }] });

  expect(chat.texts).toEqual([expect.stringContaining("Read: image image/gif")]);
});

test("an image goes out inline, within Teams' limit on pixels", async () => {
  const chat = (await startTeams(bot)).personalChat(ana);

  await chat.say("image 1024");

  expect(chat.lastMessage.activity.attachments).toEqual([
    { name: "line.gif", contentType: "image/gif", contentUrl: "data:image/gif;base64,R0lGODlhAAQBAA==" },
  ]);
  await expect(chat.say("image 1025")).rejects.toThrow("“line.gif” has 1025 by 1");
});

test("a file is uploaded after consent, even across a restart, and its card replaces the offer", async () => {
  const teams = await startTeams(bot);
  const chat = teams.personalChat(ana);
  await chat.say("report");
  expect(chat.lastMessage.activity.attachments).toMatchObject([
    {
      contentType: "application/vnd.microsoft.teams.card.file.consent",
      name: "report.csv",
      content: { sizeInBytes: 3 },
    },
  ]);

  await teams.restart();
  expect(await chat.lastMessage.answerFileOffer("accept")).toEqual(bytes);

  expect([...teams.connector.files.values()][0]?.headers?.["content-range"]).toBe("bytes 0-2/3");
  expect(chat.messages.map((message) => message.activity.attachments)).toMatchObject([
    [
      {
        contentType: "application/vnd.microsoft.teams.card.file.info",
        name: "report.csv",
        content: { fileType: "csv" },
      },
    ],
  ]);
});

test("a declined file is gone", async () => {
  const chat = (await startTeams(bot)).personalChat(ana);
  await chat.say("report");
  const offer = chat.lastMessage;

  await offer.answerFileOffer("decline");

  expect(await offer.answerFileOffer("accept")).toBeUndefined();
  expect(chat.texts).toEqual(["That file is no longer on offer."]);
});
