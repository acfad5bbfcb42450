import { hash } from "node:crypto";

/** Sixteen characters that stand for a JSON value. Digests are stored, so a change here needs a migration. */
export const digestOf = (value: unknown): string => hash("sha256", JSON.stringify(value), "base64url").slice(0, 16);
