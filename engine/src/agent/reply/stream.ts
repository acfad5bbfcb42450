import type { OutboundMessage } from "../../cards/renderer.ts";
import type { DeliveryError } from "../../kernel/transport.ts";

// Teams reads the entity. Older clients, and Web Chat, read the same facts from `channelData`.

export function streamUpdate(text: string, info: { streamType: string; streamSequence: number; streamId?: string }) {
  return {
    type: "typing",
    text,
    textFormat: "markdown",
    entities: [{ type: "streaminfo", ...info }],
    channelData: info,
  };
}

export function streamEnd(message: OutboundMessage, streamId: string): OutboundMessage {
  const info = { streamType: "final", streamId };
  const entities = [...(message.entities ?? []), { type: "streaminfo", ...info }];
  return { ...message, entities, channelData: { ...message.channelData, ...info } };
}

// One error code covers every way in which a stream can be over, and only the wording tells them apart.
const isOver = ({ status, answer }: DeliveryError, how: RegExp) => status === 403 && how.test(answer.message ?? "");
export const wasStopped = (error: DeliveryError): boolean => isOver(error, /cancell?ed/i);
export const wasCompleted = (error: DeliveryError): boolean => isOver(error, /already completed/i);
