import http from "node:http";
import https from "node:https";
import { because, type FileContent, FileError, type FileLink, readBody } from "copilotkit-teams-engine/platform";
import { getMimeType } from "hono/utils/mime";
import { useAgent } from "request-filtering-agent";

const MOST_REDIRECTS = 3;
const TIMEOUT_MS = 60_000;

/** The conversation's own service, which is known to be Microsoft's or on this machine. */
export type Service = { url: string; authorization(): Promise<{ authorization?: string }> };

/** The sender chooses these URLs. Apart from the service itself, only public HTTPS addresses are ever called. */
async function call(service: Service, address: string, base: URL | undefined, options: Omit<Exchange, "timeoutMs">) {
  const url = URL.parse(address, base?.href);
  const own = new URL(`${service.url.replace(/\/+$/, "")}/v3/attachments/`);
  const isOwn = url?.origin === own.origin;
  if (!url || url.username || (!isOwn && url.protocol !== "https:"))
    throw new FileError(because("its address is not one that I may call"));
  // The token opens the whole service, so it goes only with a request for an attachment.
  const isAttachment =
    isOwn && /\/v3\/attachments\/[\w.=-]+\/views\/\w+$/.test(url.pathname) && options.method === "GET";
  const headers = { ...options.headers, ...(isAttachment && (await service.authorization())) };
  try {
    return {
      url,
      isAttachment,
      ...(await exchange(url, {
        ...options,
        headers,
        timeoutMs: TIMEOUT_MS,
        agent: isOwn ? undefined : useAgent(url.href),
      })),
    };
  } catch (cause) {
    throw new FileError(
      options.signal?.aborted
        ? because("it took too long")
        : because("its address could not be reached, or is private"),
      { cause, isPassing: isOwn },
    );
  }
}

export async function download(
  service: Service,
  link: FileLink,
  limits: { bytes: number; signal: AbortSignal },
): Promise<FileContent> {
  const fileOf = (bytes: Uint8Array, served?: string | null) => {
    const contentType =
      link.contentType ?? getMimeType(link.name.toLowerCase()) ?? served ?? "application/octet-stream";
    return { name: link.name, contentType: contentType.replace(/;.*/, ""), bytes };
  };
  // Web Chat sends small files inside the activity.
  if (link.url.startsWith("data:")) {
    const inline = await fetch(link.url);
    return fileOf(new Uint8Array(await inline.arrayBuffer()), inline.headers.get("content-type"));
  }

  const options = { method: "GET", signal: limits.signal, largestAnswer: limits.bytes };
  let answer = await call(service, link.url, undefined, options);
  for (
    let hops = 0;
    hops < MOST_REDIRECTS && answer.status >= 300 && answer.status < 400 && answer.headers.location;
    hops++
  ) {
    answer = await call(service, answer.headers.location, answer.url, options);
  }
  const { status, isAttachment } = answer;
  const isPassing = status === 429 || status >= 500 || (isAttachment && status === 404);
  if (!isSuccess(status)) throw new FileError(because("its server answered {status}", { status }), { isPassing });
  if (!answer.bytes) throw new FileError(because("it is larger than {size} MB", { size: limits.bytes / 1024 / 1024 }));
  return fileOf(answer.bytes, answer.headers["content-type"]);
}

export async function upload(service: Service, url: string, body: Uint8Array): Promise<void> {
  const headers = {
    "content-type": "application/octet-stream",
    "content-range": `bytes 0-${body.length - 1}/${body.length}`,
  };
  const { status } = await call(service, url, undefined, { method: "PUT", headers, body, largestAnswer: 1024 * 1024 });
  if (!isSuccess(status)) throw new FileError(because("OneDrive answered {status}", { status }));
}

type Exchange = http.RequestOptions & { body?: string | Uint8Array; timeoutMs: number; largestAnswer: number };

/**
 * One request, with no retry and no redirect. undici has no filter of private addresses, and the one used here is an
 * agent for node:http. `bytes` is undefined if the answer was too large.
 */
function exchange(url: URL, { body, timeoutMs, largestAnswer, ...options }: Exchange) {
  return new Promise<{ status: number; headers: http.IncomingHttpHeaders; bytes: Buffer | undefined }>(
    (resolve, reject) => {
      const request = (url.protocol === "https:" ? https : http).request(url, options, (response) => {
        readBody(response, largestAnswer).then((bytes) => {
          resolve({ status: response.statusCode ?? 0, headers: response.headers, bytes });
          if (!bytes) response.destroy();
        }, reject);
      });
      const timer = setTimeout(() => request.destroy(new Error("Timeout")), timeoutMs);
      request
        .on("error", reject)
        .on("close", () => clearTimeout(timer))
        .end(body);
    },
  );
}

const isSuccess = (status: number): boolean => status >= 200 && status < 300;
