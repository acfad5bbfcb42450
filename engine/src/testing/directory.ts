import type { Directory } from "../people/directory.ts";
import { type Person, type PersonRef, samePerson } from "../people/person.ts";

/**
 * Stands in for Microsoft Graph in tests. It starts empty, and can be changed while a request is open.
 *
 * @example
 * teams.directory.groups.set(onCall, [ben, cy]);
 * teams.directory.managers.set(ana, ben);
 */
export class TestDirectory implements Directory {
  readonly groups = new Map<string, Person[]>();
  /** Each person's manager. */
  readonly managers = new Map<Person, Person>();
  /** While this is set, every look-up fails with it. */
  failure: Error | undefined;

  /** Addresses are found as in a tenant that has given no consent: among those who share a chat with the bot. */
  async findByEmail(): Promise<undefined> {}

  async managerOf(person: PersonRef): Promise<PersonRef | undefined> {
    if (this.failure) throw this.failure;
    const [, manager] = [...this.managers].find(([report]) => samePerson(report, person)) ?? [];
    return manager && asListed(manager);
  }

  async membersOf(group: string): Promise<PersonRef[] | undefined> {
    if (this.failure) throw this.failure;
    return this.groups.get(group)?.map(asListed);
  }

  async isMember(person: PersonRef, group: string): Promise<boolean> {
    return (await this.membersOf(group))?.some((member) => samePerson(member, person)) ?? false;
  }
}

/** Graph knows nothing of Teams ids. */
const asListed = ({ id, aadObjectId, name }: Person): PersonRef => (aadObjectId ? { aadObjectId, name } : { id, name });
