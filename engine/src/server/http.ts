import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { readBody } from "../support/http.ts";

export type Routes = Hono<{ Bindings: HttpBindings }>;
export type RequestContext = Context<{ Bindings: HttpBindings }>;
export type ParsedRequest = IncomingMessage & { body?: unknown };

/** Teams' largest message is about 100 KB. */
const LARGEST_BODY = 1024 * 1024;
const DEEPEST_NESTING = 64;

/**
 * The request's JSON, refused early if it is too large or too deep for the code that will walk it. Hono's `bodyLimit`
 * would make a web stream of each body, at about four times the CPU of a whole request without one.
 */
export async function jsonBodyOf({ env: { incoming } }: RequestContext): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(incoming.headers["content-type"] ?? "")) {
    throw new HTTPException(415, { message: "Send Content-Type: application/json." });
  }
  // The server that a bot is mounted in has read the body already.
  const body = (incoming as ParsedRequest).body ?? (await readJson(incoming));
  if (isDeeperThan(DEEPEST_NESTING, body)) {
    throw new HTTPException(400, { message: `The body is nested more than ${DEEPEST_NESTING} levels deep.` });
  }
  return body;
}

const utf8 = new TextDecoder();

async function readJson(incoming: IncomingMessage): Promise<unknown> {
  const bytes = await readBody(incoming, LARGEST_BODY).catch(() => Buffer.of());
  if (!bytes) throw new HTTPException(413, { message: `The body is larger than ${LARGEST_BODY} bytes.` });
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch {
    throw new HTTPException(400, { message: "The body is not JSON." });
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}
