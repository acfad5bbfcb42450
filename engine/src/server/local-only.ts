import type { IncomingMessage } from "node:http";
import { isLoopbackUrl } from "../support/http.ts";

/** A tunnel's last hop is on this machine, so only what it adds to a request gives it away. */
const PROXY_HEADER =
  /^(forwarded|via|x-forwarded-.*|x-real-ip|x-original-.*|cf-connecting-ip|x-ms-devtunnel.*|ngrok-.*)$/;

/**
 * Why a bot with no credentials must refuse this request, if it must. A page that the bot itself serves may call it,
 * but not to post activities.
 */
export function reasonToRefuse({ headers, socket }: IncomingMessage, path: string): string | undefined {
  // The server that a bot is mounted in may listen on every address.
  if (!/^(::1$|(::ffff:)?127\.)/.test(socket.remoteAddress ?? "")) {
    return "This bot has no credentials, so it takes no requests from other machines. Set CLIENT_ID first.";
  }
  const self = `http://${headers.host}`;
  // The Host check also stops a web page whose own name has been pointed at this machine.
  if (!isLoopbackUrl(self) || Object.keys(headers).some((name) => PROXY_HEADER.test(name))) {
    return "This bot has no credentials, so it takes no requests through a tunnel or proxy. Set CLIENT_ID first.";
  }
  const site = headers["sec-fetch-site"];
  const isFromPage = headers.origin !== undefined || (site !== undefined && site !== "none");
  const isOwnPage = (headers.origin ?? self) === self && (site ?? "same-origin") === "same-origin";
  if (isFromPage && (!isOwnPage || path.startsWith("/api/"))) {
    return "This bot has no credentials, so it takes no requests from web pages.";
  }
  return undefined;
}
