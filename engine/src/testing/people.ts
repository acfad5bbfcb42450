import { hash } from "node:crypto";
import type { Person } from "../people/person.ts";

export const TENANT_ID = "7e570000-0000-4000-8000-000000000000";
export const BOT = { id: "28:test-bot", name: "Test bot" };

/**
 * A test user. The same name always gives the same ids.
 *
 * @example
 * const chat = teams.groupChat(user("Ana"), user("Ben"));
 */
export function user(name: string): Required<Person> {
  const digest = hash("sha256", name);
  return {
    id: `29:${digest.slice(0, 20)}`,
    name,
    aadObjectId: `${digest.slice(20, 28)}-0000-4000-8000-${digest.slice(28, 40)}`,
  };
}

/**
 * The address that the test conversations list for someone.
 *
 * @example
 * emailOf(user("Ana Lima")); // "ana.lima@example.com"
 */
export const emailOf = ({ name }: Pick<Person, "name">): string =>
  `${name.toLowerCase().replace(/\s+/g, ".")}@example.com`;

export const personalChatIdOf = (person: Pick<Person, "id">): string => `a:${hash("sha256", person.id).slice(0, 24)}`;
