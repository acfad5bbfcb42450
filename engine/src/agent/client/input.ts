import type { Context, Tool as DeclaredTool } from "@ag-ui/core";
import * as z from "zod";
import type { AgentTurn } from "../context.ts";
import type { Tool } from "../tool.ts";

export function declared({ name, description, parameters }: Tool): DeclaredTool {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  return { name, description, parameters: schema };
}

const MEDIUM =
  "A Microsoft Teams chat. It shows bold, italic, links, lists and code, but no headings, tables or images. " +
  "The bot itself asks for any approval that a tool needs, so call the tool rather than asking first.";

export function contextOf({ options, requester, thread, kernel }: AgentTurn): Context[] {
  const { type, tenantId } = thread.conversation;
  return [
    ...(options.instructions ? [{ description: "Instructions", value: options.instructions }] : []),
    { description: "Where you are", value: MEDIUM },
    { description: "Who wrote the latest message", value: JSON.stringify({ ...requester, tenantId, chat: type }) },
    { description: "Today (UTC)", value: new Date(kernel.now()).toISOString().slice(0, 10) },
  ];
}
