import { randomUUID } from "node:crypto";
import type { Person } from "#engine/people/person.ts";
import { textIn } from "#engine/testing/cards.ts";
import { type Call, type Fault, TestConnector, type Wire } from "#engine/testing/connector.ts";
import { BOT, TENANT_ID, user } from "#engine/testing/people.ts";

export const [ann, bob, eve, requester] = [user("Ann"), user("Bob"), user("Eve"), user("Rae")];
export const APPROVERS = [ann, bob];

type Command = "order" | "lookup" | "withdraw" | "access" | "block" | "lend";
export type Button = "Approve" | "Reject";
export type Shown = { id: string; conversation: string; text: string; actions: Wire[] };

const cardOf = (activity: Wire): Wire | undefined => activity.attachments?.[0]?.content;
const textOf = (activity: Wire): string => activity.text ?? textIn(cardOf(activity)?.body);

/** Teams as the people in it see it. A job is one request, named `job<number>` in every message about it. */
export class Chats {
  readonly connector = new TestConnector();
  fault: (call: Call) => Fault | undefined | false = () => undefined;
  /** Where the bot is told to send: the connector, or a proxy in front of it. */
  serviceUrl = "";
  readonly #calls = new Map<string, Call[]>();

  async listen(): Promise<this> {
    this.serviceUrl = (await this.connector.listen()).url;
    this.connector.fault = (call) => {
      // The notice of an interrupted step names its run, and not its job.
      const subject = /job\d+|(?<=Reference: )\w+/.exec(textOf(call.activity))?.[0] ?? "";
      this.#calls.set(subject, [...(this.#calls.get(subject) ?? []), call]);
      return this.fault(call);
    };
    return this;
  }

  /** The messages about a job or a run's reference, as they stand now. */
  about(subject: string): Shown[] {
    return [...new Set(this.#calls.get(subject)?.map(({ id }) => id))].flatMap((id) => {
      const { conversation, activity } = this.connector.messages.get(id) ?? {};
      if (!conversation || !activity) return [];
      return { id, conversation, text: textOf(activity), actions: cardOf(activity)?.actions ?? [] };
    });
  }

  texts(subject: string): string[] {
    return this.about(subject).map(({ text }) => text);
  }

  allTexts(): string[] {
    return [...this.connector.messages.values()].map(({ activity }) => textOf(activity));
  }

  /** Everything that the bot ever tried to show about it, including what a later edit replaced. */
  everSent(subject: string): string[] {
    return (this.#calls.get(subject) ?? []).map(({ activity }) => textOf(activity));
  }

  openCards(job: string): Shown[] {
    return this.about(job).filter(({ actions }) => actions.length > 0);
  }

  command(name: Command, job: string, conversation = `19:${job}`, approvers = APPROVERS): Wire {
    this.connector.members.set(conversation, [requester, eve, ...approvers]);
    const entities = approvers.map((mentioned) => ({ type: "mention", text: `<at>${mentioned.name}</at>`, mentioned }));
    const text = [name, job, ...entities.map(({ text }) => text)].join(" ");
    return this.#activity(conversation, requester, { text, entities });
  }

  click(card: Shown, by: Person, button: Button): Wire {
    const { data } = card.actions.find(({ title }) => title === button) ?? {};
    return this.#activity(card.conversation, by, { replyToId: card.id, value: data });
  }

  #activity(id: string, from: Person, fields: Wire): Wire {
    const conversation = { id, conversationType: id.startsWith("a:") ? "personal" : "groupChat", tenantId: TENANT_ID };
    const { serviceUrl } = this;
    return {
      type: "message",
      id: randomUUID(),
      channelId: "msteams",
      serviceUrl,
      from,
      recipient: BOT,
      conversation,
      ...fields,
    };
  }
}

/** Returns the status of the answer, or 0 if none came. */
export async function deliver({ url }: { url: string }, activity: Wire, path = "/api/messages"): Promise<number> {
  try {
    const response = await fetch(`${url}${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(activity),
      // Teams gives up after about this long.
      signal: AbortSignal.timeout(15_000),
    });
    await response.arrayBuffer();
    return response.status;
  } catch {
    return 0;
  }
}
