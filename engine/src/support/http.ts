import type { IncomingMessage } from "node:http";

/**
 * Resolves with undefined as soon as the body is known to be longer than `limit` bytes, and keeps no more of it.
 *
 * @example
 * const body = await readBody(request, 1_000_000);
 */
export function readBody(message: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    if (Number(message.headers["content-length"]) > limit) resolve(undefined);
    message
      .on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length > limit) resolve(undefined);
        else chunks.push(chunk);
      })
      .on("end", () => resolve(Buffer.concat(chunks)))
      .on("error", reject);
  });
}

const LOOPBACK_URL = /^https?:\/\/(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?(\/|$)/i;

/**
 * Whether a URL leads to this machine.
 *
 * @example
 * isLoopbackUrl("http://127.0.0.1:56150/_connector"); // true
 */
export const isLoopbackUrl = (url: string): boolean => LOOPBACK_URL.test(url);
