import http from "node:http";
import https from "node:https";
import { readBody } from "copilotkit-teams-engine/platform";

export type Exchange = http.RequestOptions & { body?: string | Uint8Array; timeoutMs: number; largestAnswer: number };

/**
 * One request, with no retry and no redirect. It uses node:http, because the filter of private addresses is an agent
 * for that. `bytes` is undefined if the answer was too large.
 */
export function exchange(url: URL, { body, timeoutMs, largestAnswer, ...options }: Exchange) {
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

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;
