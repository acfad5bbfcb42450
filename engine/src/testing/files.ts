import { randomUUID } from "node:crypto";
import type { TestConnector, Wire } from "./connector.ts";

/** Serves the file, and describes it as Teams would. */
export function attachmentOf(
  connector: TestConnector,
  { name, ...file }: { name: string; bytes: Uint8Array; contentType?: string },
): Wire {
  const uniqueId = randomUUID();
  const path = name === "image" ? `/v3/attachments/${uniqueId}/views/original` : `/files/${uniqueId}`;
  connector.files.set(path, file);
  if (name === "image") return { contentType: "image/*", contentUrl: connector.url + path };
  const content = { downloadUrl: connector.url + path, uniqueId, fileType: name.split(".").at(-1) };
  return {
    contentType: "application/vnd.microsoft.teams.file.download.info",
    name,
    contentUrl: `${connector.url}/sign-in`,
    content,
  };
}

/** The value of the invoke that answers a consent card, and a way to see what was uploaded. */
export function consentTo(connector: TestConnector, offer: Wire, action: "accept" | "decline") {
  const { name, content } = offer.attachments[0];
  const uniqueId = randomUUID();
  const path = `/files/${uniqueId}`;
  connector.files.set(path, {});
  const uploadInfo = {
    name,
    uniqueId,
    fileType: name.split(".").at(-1),
    uploadUrl: connector.url + path,
    contentUrl: connector.url + path,
  };
  const value = {
    type: "fileUpload",
    action,
    context: content[`${action}Context`],
    ...(action === "accept" && { uploadInfo }),
  };
  return { value, uploaded: () => connector.files.get(path)?.bytes };
}
