import { randomUUID } from "node:crypto";
import { containerOf } from "../people/address.ts";
import type { Conversation, Person } from "../people/person.ts";
import { TestChat } from "./chat.ts";
import { HostedBot } from "./hosted-bot.ts";
import { personalChatIdOf } from "./people.ts";

/**
 * A stand-in for Teams around the real server: every activity and reply crosses HTTP as JSON.
 *
 * @example
 * const teams: TestTeams = await startTeams(bot);
 * await teams.personalChat(ana).say("approve deploy 7");
 * await teams.advance("7d");
 */
export class TestTeams extends HostedBot {
  readonly #chats = new Map<string, TestChat>();
  /** What each person's Teams is set to, by their id. */
  readonly clients = new Map<string, { locale: string; localTimezone?: string }>();

  /**
   * Sets the language and time zone of someone's Teams, for all that they send from now on.
   *
   * @example
   * teams.setLocale(ben, "de-DE", "Europe/Berlin");
   */
  setLocale({ id }: Person, locale: string, timeZone?: string): void {
    this.clients.set(id, { locale, localTimezone: timeZone });
  }

  personalChat(person: Person): TestChat {
    return this.chat(personalChatIdOf(person), "personal", [person]);
  }

  groupChat(...people: Person[]): TestChat {
    return this.chat(`19:${randomUUID()}@thread.v2`, "groupChat", people);
  }

  /** A channel itself, where each post starts a thread. */
  channel(...people: Person[]): TestChat {
    return this.chat(`19:${randomUUID()}@thread.tacv2`, "channel", people);
  }

  channelThread(...people: Person[]): TestChat {
    return this.chat(`19:${randomUUID()}@thread.tacv2;messageid=${this.connector.newActivityId()}`, "channel", people);
  }

  /** Any conversation, also on a channel other than Teams. */
  chat(id: string, type: Conversation["type"], people: Person[], channelId?: string): TestChat {
    const chat = this.#chats.get(id) ?? new TestChat(this, id, type, people, channelId);
    this.#chats.set(id, chat);
    this.connector.members.set(containerOf(id), people);
    return chat;
  }
}
