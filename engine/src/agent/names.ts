// Stored runs and posted buttons refer to these, so they must outlive any change to the code.
import * as z from "zod";
import type { Conversation } from "../people/person.ts";

export const TURN_FLOW = "agent";
export const RESET_FLOW = "agent-reset";
export const CANCEL_ACTION = "agent-cancel";

export const queueOf = ({ id }: Conversation): string => `agent:${id}`;

/** A file's bytes wait outside the run, which is kept long after they are needed. */
export const turnInput = z.object({
  text: z.string(),
  files: z.array(z.object({ id: z.string(), name: z.string(), contentType: z.string() })),
});
export type TurnInput = z.output<typeof turnInput>;
