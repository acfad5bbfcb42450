import {
  type Activity,
  type Adapter,
  type AuthenticationOverrides,
  type Incoming,
  isLoopbackUrl,
  type Receiver,
  type Reply,
  type Settings,
} from "copilotkit-teams-engine/platform";
import type { Authentication } from "./authentication.ts";
import { inboundActivity } from "./inbound/activity.ts";
import { conversationOf } from "./inbound/conversation.ts";
import { answerInvoke } from "./inbound/invokes.ts";
import { incomingOf } from "./inbound/meaning.ts";
import { Connector } from "./outbound/connector.ts";

/** The bot's side of the Activity Protocol. */
export class TeamsAdapter implements Adapter {
  readonly transport: Connector;

  private constructor(
    private readonly settings: Settings,
    private readonly authentication?: Authentication,
  ) {
    this.transport = new Connector(authentication?.token);
  }

  /** Microsoft's SDK is large, and is loaded only when there are credentials to check. */
  static async create(settings: Settings, overrides?: AuthenticationOverrides): Promise<Adapter> {
    if (!settings.credentials) return new TeamsAdapter(settings);
    const { createAuthentication } = await import("./authentication.ts");
    return new TeamsAdapter(settings, createAuthentication(settings.credentials, overrides));
  }

  async read(body: unknown): Promise<Incoming[]> {
    const { data: activity } = inboundActivity.safeParse(body);
    return activity ? incomingOf(activity, body as Activity, conversationOf(activity, false)) : [];
  }

  /** Nothing is stored or sent for an activity until it has passed every check here. */
  async handle(receiver: Receiver, body: unknown, authorization: string | undefined): Promise<Reply> {
    const { authentication, settings } = this;
    const { data: activity, error } = inboundActivity.safeParse(body);
    if (!activity)
      return refuse(400, `This is not an activity: check ${error.issues[0]?.path.join(".") || "the body"}.`);
    const { serviceUrl } = activity;
    const conversation = conversationOf(activity, authentication !== undefined);

    if (!authentication) {
      if (!isLoopbackUrl(serviceUrl)) return refuse(403, "With no credentials, serviceUrl must be on this machine.");
    } else if (!(await authentication.verify(authorization, { serviceUrl, channelId: conversation.channel }))) {
      return refuse(401, "The token is not valid for this bot and service URL.");
    } else if (!settings.allowedChannels.includes(conversation.channel)) {
      return refuse(403, "This channel is not in ALLOWED_CHANNELS.");
    } else if (conversation.channel === "msteams" && !settings.allowedTenants.includes(conversation.tenantId)) {
      return refuse(403, "This tenant is neither TENANT_ID nor in ALLOWED_TENANTS.");
    }

    const incoming = await incomingOf(activity, body as Activity, conversation);
    if (activity.type === "invoke") return answerInvoke(receiver, incoming[0]);
    for (const one of incoming) await receiver.receive(one);
    if (!conversation.repliesInline) return { status: 200 };
    const addressing = {
      from: activity.recipient,
      recipient: activity.from,
      conversation: activity.conversation,
      replyToId: activity.id,
    };
    const replies = await receiver.takeReplies(conversation);
    return { status: 200, body: { activities: replies.map((reply) => ({ ...reply, ...addressing })) } };
  }
}

const refuse = (status: number, error: string): Reply => ({ status, body: { error } });
