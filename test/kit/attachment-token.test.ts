import { expect, onTestFinished, test } from "vitest";
import { TestConnector } from "#engine/testing/connector.ts";
import { Connector } from "#kit/adapter/outbound/connector.ts";

const limits = { bytes: 100, signal: new AbortController().signal };
const IMAGE = "/v3/attachments/0-abc/views/original";

async function service(verified = true) {
  const teams = await new TestConnector().listen();
  onTestFinished(() => teams.close());
  const conversation = { id: "a:1", route: { serviceUrl: teams.url, verified } };
  const download = (path, given = limits) =>
    new Connector(async () => "token").download(conversation, { name: "f", url: teams.url + path }, given);
  return { files: teams.files, download };
}

test("the bot's token goes with a pasted image, and with no other URL or redirect", async () => {
  const { files, download } = await service();
  files
    .set(IMAGE, { redirectTo: "/storage/blob" })
    .set("/storage/blob", { bytes: Buffer.of(1) })
    .set("/v3/conversations/x/members", {});

  expect((await download(IMAGE)).bytes).toEqual(Buffer.of(1));
  await download("/v3/attachments/../conversations/x/members");

  expect([...files.values()].map((file) => file.headers.authorization)).toEqual(["Bearer token", undefined, undefined]);
});

test("the token never goes to a service URL that no token vouched for", async () => {
  const { files, download } = await service(false);
  files.set(IMAGE, {});

  await expect(download(IMAGE)).rejects.toThrow("UnverifiedServiceUrl");
  expect(files.get(IMAGE).headers).toBeUndefined();
});

test("endless redirects and a time-out end with a reason", async () => {
  const { files, download } = await service();
  files.set("/loop", { redirectTo: "/loop" });

  await expect(download("/loop")).rejects.toThrow("answered 302");
  await expect(download("/loop", { ...limits, signal: AbortSignal.abort() })).rejects.toThrow("took too long");
});
