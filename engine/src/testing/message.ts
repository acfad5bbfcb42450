import type { FieldValue } from "../cards/fields.ts";
import type { Person } from "../people/person.ts";
import { buttonsOf, cardOf, submissionOf, textIn } from "./cards.ts";
import type { TestChat } from "./chat.ts";
import type { Wire } from "./connector.ts";
import { TestDialog } from "./dialog.ts";
import { consentTo } from "./files.ts";

type ClickOptions = {
  /** The first person in the chat by default. */
  as?: Person;
  /** What was entered, by field name. */
  fields?: Record<string, FieldValue>;
};

/**
 * A message from the bot, as the chat shows it now: after an edit, it reads differently.
 *
 * @example
 * const card: TestMessage = chat.lastCard;
 * await card.click("Approve", { as: ben });
 * expect(card.buttons).toEqual([]);
 */
export class TestMessage {
  constructor(
    private readonly chat: TestChat,
    readonly id: string,
  ) {}

  /** The JSON that was sent. */
  get activity(): Wire {
    return this.chat.teams.connector.messages.get(this.id)?.activity ?? {};
  }

  /** The Adaptive Card, if it is one. */
  get card(): Wire | undefined {
    return cardOf(this.activity);
  }

  /** Its text, or the text on its card, a line for each block. */
  get text(): string {
    return this.activity.text ?? textIn(this.card?.body);
  }

  get buttons(): string[] {
    return buttonsOf(this.card);
  }

  /** The parts of the activity that a click sends. A button that has since gone can be clicked, as on a stale screen. */
  clickOn(title: string, { as, fields }: ClickOptions = {}): Wire {
    const card = [...this.#versions.map(cardOf), this.card].findLast((one) => buttonsOf(one).includes(title));
    return this.#about({ value: submissionOf(card ?? this.card, title, fields) }, as);
  }

  /** Clicks a button, and waits until the bot has done all that follows. */
  async click(title: string, options?: ClickOptions): Promise<void> {
    await this.chat.send(this.clickOn(title, options));
  }

  /** Clicks a button that opens a dialog. */
  async openDialog(title: string, { as }: ClickOptions = {}): Promise<TestDialog> {
    const invoke = (name: string, data: Wire) =>
      this.chat.send(this.#about({ type: "invoke", name, value: { data } }, as));
    return new TestDialog(await invoke("task/fetch", this.clickOn(title).value), (data) => invoke("task/submit", data));
  }

  async react(type: string, { as }: ClickOptions = {}): Promise<void> {
    await this.chat.send(this.#about({ type: "messageReaction", reactionsAdded: [{ type }] }, as));
  }

  async giveFeedback(reaction: "like" | "dislike", comment = ""): Promise<void> {
    const value = {
      actionName: "feedback",
      actionValue: { reaction, feedback: JSON.stringify({ feedbackText: comment }) },
    };
    await this.chat.send(this.#about({ type: "invoke", name: "message/submitAction", value }));
  }

  /** Answers a file offer, and returns the bytes that the bot then uploaded, if any. */
  async answerFileOffer(action: "accept" | "decline"): Promise<Uint8Array | undefined> {
    const { value, uploaded } = consentTo(this.chat.teams.connector, this.#versions[0] ?? {}, action);
    await this.chat.send(this.#about({ type: "invoke", name: "fileConsent/invoke", value }));
    return uploaded();
  }

  /** All that was sent for this message, oldest first. */
  get #versions(): Wire[] {
    return this.chat.teams.connector.calls.flatMap(({ id, activity }) => (id === this.id ? activity : []));
  }

  #about(fields: Wire, as?: Person): Wire {
    return { ...this.chat.around(this.id), replyToId: this.id, ...fields, ...(as && { from: as }) };
  }
}
