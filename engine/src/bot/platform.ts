import type { TokenCredential } from "@azure/identity";
import type { Logger } from "pino";
import type { Renderer } from "../cards/renderer.ts";
import type { Transport } from "../kernel/transport.ts";
import type { Incoming } from "../messaging/activities.ts";
import type { Handled } from "../messaging/handler-runner.ts";
import type { Conversation } from "../people/person.ts";
import type { Settings } from "../settings/index.ts";

/**
 * The two things that a project hands the engine. `defineBot` in `src/kit/index.ts` does that.
 *
 * @example
 * const bot = new Bot({ renderer, createAdapter }, { flows: [deploy] });
 */
export interface Platform {
  readonly renderer: Renderer;
  createAdapter(settings: Settings, overrides?: AuthenticationOverrides): Promise<Adapter>;
}

/** Speaks the Activity Protocol, in both directions. */
export interface Adapter {
  readonly transport: Transport;
  /** Answers one POST to `/api/messages`. It gives `receiver` only what it has authenticated. */
  handle(receiver: Receiver, body: unknown, authorization: string | undefined): Promise<Reply>;
  /** What a body claims to be, with nothing checked. `mount` uses it to tell whose activity this is. */
  read(body: unknown): Promise<Incoming[]>;
}

/** An HTTP status, and a body to send as JSON. */
export type Reply = { status: number; body?: unknown };

/** The engine, as an adapter sees it. */
export interface Receiver {
  readonly log: Logger;
  /** Resolves once the activity is stored, with all that it decides. For an invoke, it waits for the handler too. */
  receive(incoming: Incoming): Promise<Handled>;
  /** What the bot has to say to a client that takes replies only in the HTTP response. */
  takeReplies(conversation: Conversation): Promise<object[]>;
}

/** Stand-ins for Microsoft's services. They are passed in code, so that no setting can weaken authentication. */
export interface AuthenticationOverrides {
  /** An OpenID configuration whose `jwks_uri` lists the keys to trust. */
  openIdMetadataUrl?: string;
  /** Issues the bot's own token. */
  credential?: TokenCredential;
}
