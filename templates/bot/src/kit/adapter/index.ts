import type { Activity } from "../runtime/inbox/incoming.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Settings } from "../settings/index.ts";
import type { Authentication, AuthenticationOverrides } from "./authentication.ts";
import { inboundActivity } from "./inbound/activity.ts";
import { conversationOf } from "./inbound/conversation.ts";
import { answerInvoke } from "./inbound/invokes.ts";
import { incomingOf } from "./inbound/meaning.ts";
import { Connector } from "./outbound/connector.ts";
import { isLoopbackUrl } from "./route.ts";

export type { AuthenticationOverrides };

export type Reply = { status: number; body?: unknown };

/** The bot's side of the Activity Protocol. */
export class Adapter {
  readonly transport: Connector;

  private constructor(
    private readonly settings: Settings,
    private readonly authentication?: Authentication,
  ) {
    this.transport = new Connector(authentication?.token);
  }

  /** botbuilder is large, and is loaded only when there are credentials to check. */
  static async create(settings: Settings, overrides?: AuthenticationOverrides): Promise<Adapter> {
    if (!settings.credentials) return new Adapter(settings);
    const { createAuthentication } = await import("./authentication.ts");
    return new Adapter(settings, createAuthentication(settings.credentials, overrides));
  }

  /** Nothing is stored or sent for an activity until it has passed every check here. */
  async handle(runtime: Runtime, body: unknown, authorization: string | undefined): Promise<Reply> {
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

    const incoming = incomingOf(activity, body as Activity, conversation);
    if (activity.type === "invoke") return answerInvoke(runtime, incoming[0]);
    for (const one of incoming) await runtime.receive(one);
    if (!conversation.repliesInline) return { status: 200 };
    const addressing = {
      from: activity.recipient,
      recipient: activity.from,
      conversation: activity.conversation,
      replyToId: activity.id,
    };
    const replies = await runtime.inlineReplies.take(conversation);
    return { status: 200, body: { activities: replies.map((reply) => ({ ...reply, ...addressing })) } };
  }
}

const refuse = (status: number, error: string): Reply => ({ status, body: { error } });
