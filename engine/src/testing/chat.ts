import { homeOf } from "../people/address.ts";
import type { Conversation, Person } from "../people/person.ts";
import { basicsOf, conversationOf, type SayOptions, typedIn } from "./activities.ts";
import type { Wire } from "./connector.ts";
import { TestMessage } from "./message.ts";
import { BOT } from "./people.ts";
import type { TestTeams } from "./teams.ts";

/**
 * One conversation with the bot. Each call resolves when the bot has done all that follows from it.
 *
 * @example
 * const chat: TestChat = teams.groupChat(ana, ben);
 * await chat.say("approve deploy 7", { mention: [ben] });
 */
export class TestChat {
  #lastSaid: string | undefined;

  constructor(
    readonly teams: TestTeams,
    readonly id: string,
    readonly type: Conversation["type"],
    readonly people: Person[],
    readonly channelId = "msteams",
  ) {}

  /** The bot's messages, oldest first. */
  get messages(): TestMessage[] {
    return [...this.teams.connector.messages].flatMap(([id, { conversation }]) =>
      conversation === this.id ? new TestMessage(this, id) : [],
    );
  }

  get texts(): string[] {
    return this.messages.map((message) => message.text);
  }

  get lastMessage(): TestMessage {
    return this.messages.at(-1) ?? this.#lacks("message");
  }

  get lastCard(): TestMessage {
    return this.messages.findLast((message) => message.card) ?? this.#lacks("card");
  }

  /** Outside a personal chat the bot is mentioned first, since Teams delivers nothing else. */
  async say(text: string, options: SayOptions = {}): Promise<void> {
    this.#lastSaid = this.teams.connector.newActivityId();
    await this.send({ id: this.#lastSaid, ...typedIn(this, text, options) });
  }

  /** Sends both of the activities with which Teams tells of an install. */
  async install(): Promise<void> {
    await this.send({ type: "installationUpdate", action: "add" });
    await this.send({ type: "conversationUpdate", membersAdded: [BOT, ...this.people] });
  }

  async uninstall(): Promise<void> {
    await this.send({ type: "installationUpdate", action: "remove" });
  }

  async changeMembers({ added = [], removed = [] }: { added?: Person[]; removed?: Person[] }): Promise<void> {
    await this.send({ type: "conversationUpdate", membersAdded: added, membersRemoved: removed });
  }

  /** Edits the latest thing said here. */
  async editLast(text: string): Promise<void> {
    await this.send({ type: "messageUpdate", id: this.#lastSaid, text });
  }

  async deleteLast(): Promise<void> {
    await this.send({ type: "messageDelete", id: this.#lastSaid });
  }

  async typing(): Promise<void> {
    await this.send({ type: "typing" });
  }

  async event(name: string, value?: unknown): Promise<void> {
    await this.send({ type: "event", name, value });
  }

  /** Returns the body of the answer. */
  invoke(name: string, value?: unknown): Promise<Wire | undefined> {
    return this.send({ type: "invoke", name, value });
  }

  /** Sends any activity, and returns the body of the answer. Throws unless the bot accepts it. */
  async send(fields: Wire): Promise<Wire | undefined> {
    const { status, body } = await this.teams.post(this.activity(fields));
    if (status >= 300) throw new Error(`The bot answered ${status}: ${JSON.stringify(body)}`);
    await this.teams.settle();
    return body;
  }

  /** A whole activity as Teams would send it: a message, unless `fields` says otherwise. */
  activity(fields: Wire): Wire {
    const client = this.teams.clients.get((fields.from ?? this.people[0])?.id);
    return { ...basicsOf(this), ...client, ...fields };
  }

  /** Where a click on this message comes from: for a post to a bare channel, the thread that it started. */
  around(activityId: string): Wire {
    return { conversation: conversationOf(this, homeOf(this, activityId)) };
  }

  #lacks(what: string): never {
    throw new Error(`The bot has posted no ${what} here. It said: ${JSON.stringify(this.texts)}`);
  }
}
