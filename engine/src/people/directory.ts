import { EngineError } from "../support/errors.ts";
import { type PersonRef, samePerson, type Who } from "./person.ts";

/** Whose directory is asked. `signal` is aborted once the answer would come too late. */
export type LookUp = { readonly tenantId: string; readonly signal: AbortSignal };

/**
 * Knows who is in which group, and who manages whom. Microsoft Graph does by default; `defineBot({ directory })`
 * replaces any of it. Throw if you cannot tell: the bot then tries again, and lets nobody in meanwhile.
 *
 * @example
 * const directory: Partial<Directory> = {
 *   managerOf: async (person, { signal }) => ({ email: await hr.managerEmail(person.aadObjectId, { signal }) }),
 * };
 */
export interface Directory {
  /** Asked only about addresses that nobody in the conversation has. */
  findByEmail(email: string, lookUp: LookUp): Promise<PersonRef | undefined>;
  managerOf(person: PersonRef, lookUp: LookUp): Promise<Who | undefined>;
  /** Undefined if there is no such group. It may stop once it has more than `limit` people. */
  membersOf(group: string, lookUp: LookUp & { readonly limit: number }): Promise<readonly Who[] | undefined>;
  /** Asked each time someone answers. */
  isMember(person: PersonRef, group: string, lookUp: LookUp): Promise<boolean>;
}

/** A failed look-up whose message is fit to show. It completes "I could not look up Ana's manager: …". */
export class DirectoryError extends EngineError {
  constructor(
    message: string,
    /** `passing` is tried again soon, `setup` needs an administrator first, and the rest can never work. */
    readonly kind: "passing" | "setup" | "ambiguous" | "final",
    readonly options: { retryAfterMs?: number; cause?: unknown } = {},
  ) {
    super(message, { cause: options.cause });
  }
}

/** The team's own parts, and the standard directory for the rest. */
export function withOwnParts(standard: Directory, own: Partial<Directory> = {}): Directory {
  if (Boolean(own.membersOf) !== Boolean(own.isMember))
    throw new TypeError("Give `directory` both `membersOf` and `isMember`, so that they speak of the same groups.");
  const part = <Name extends keyof Directory>(name: Name) =>
    (own[name]?.bind(own) ?? standard[name].bind(standard)) as Directory[Name];
  return {
    findByEmail: part("findByEmail"),
    managerOf: part("managerOf"),
    membersOf: part("membersOf"),
    isMember: part("isMember"),
  };
}

/** Three of the people whom the Playground has in every group chat and channel. */
const [megan, adele, isaiah] = ["Megan Bowen", "Adele Vance", "Isaiah Langer"].map((name, index) => ({
  id: `user-id-${index + 1}`,
  aadObjectId: `00000000-0000-0000-0000-000000000002${index + 1}`,
  name,
})) as [PersonRef, PersonRef, PersonRef];

/** For a bot with no credentials, which talks only to this machine. Any group has the same three members. */
export const playgroundDirectory: Directory = {
  findByEmail: async () => undefined,
  managerOf: async (person) => (samePerson(person, adele) ? undefined : samePerson(person, megan) ? adele : megan),
  membersOf: async () => [megan, adele, isaiah],
  isMember: async (person) => [megan, adele, isaiah].some((member) => samePerson(member, person)),
};
