import { BMP } from "image-size/types/bmp";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineBot } from "#kit";
import { ana, start } from "../support/teams.tsx";

test("bytes of another kind of image never reach that kind's parser", async () => {
  const parsers = [vi.spyOn(BMP, "validate"), vi.spyOn(BMP, "calculate")];
  onTestFinished(() => void vi.restoreAllMocks());
  const image = { name: "chart.png", contentType: "image/png", bytes: Buffer.from("BM".padEnd(64, "\0")) };
  const refused = vi.fn();
  const bot = defineBot();
  bot.onMessage(({ thread }) => thread.postImage(image).catch(refused));

  await (await start(bot)).personalChat(ana).say("go");

  expect(String(refused.mock.calls[0])).toContain("PNG");
  for (const parser of parsers) expect(parser).not.toHaveBeenCalled();
});
