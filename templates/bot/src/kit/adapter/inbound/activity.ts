import { externalId as id } from "copilotkit-teams-engine/platform";
import * as z from "zod";

/** Channels leave a property out, or send null or an empty string. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();
const name = optional(z.string().max(1000));
const reactions = optional(z.array(z.object({ type: z.string() })));
const container = optional(z.object({ id: optional(id) }));

export const account = z.object({ id, name, aadObjectId: optional(id) });
export type Account = z.output<typeof account>;

/** The parts of an activity that the kit relies on. Handlers get the whole of it as `activity`. */
export const inboundActivity = z
  .object({
    type: z.string().min(1).max(100),
    id: optional(id),
    channelId: id,
    serviceUrl: z
      .string()
      .max(2000)
      .regex(/^https?:\/\/[^\s?#]+$/i),
    from: optional(account),
    recipient: optional(account),
    conversation: z.object({
      id,
      name,
      conversationType: name,
      isGroup: optional(z.boolean()),
      tenantId: optional(id),
    }),
    channelData: z
      .object({
        tenant: container,
        team: container,
        channel: optional(z.object({ type: name })).catch(undefined),
        eventType: name.catch(undefined),
      })
      .optional()
      .catch(undefined),
    replyToId: optional(id),
    deliveryMode: name,
    locale: z.unknown().optional(),
    localTimezone: z.unknown().optional(),
    text: optional(z.string()),
    entities: optional(z.array(z.unknown())),
    attachments: optional(z.array(z.unknown()).max(100)),
    name,
    value: z.unknown().optional(),
    action: name,
    membersAdded: optional(z.array(account)),
    membersRemoved: optional(z.array(account)),
    reactionsAdded: reactions,
    reactionsRemoved: reactions,
  })
  .refine(({ type, from }) => from || (type !== "message" && type !== "invoke"), { path: ["from"] });

export type InboundActivity = z.output<typeof inboundActivity>;
