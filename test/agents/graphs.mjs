// LangGraph's server loads this file by itself, so the tools report their runs as an event of the process.
import { END, interrupt, MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import * as z from "zod";

const model = new ChatOpenAI({ model: "stand-in", apiKey: "test-key", streaming: true, maxRetries: 0 });

function drop({ table }) {
  process.emit("dropped", table);
  return `Dropped ${table}.`;
}

const about = { name: "drop_table", description: "Drops a table.", schema: z.object({ table: z.string() }) };

const dropTable = tool(
  ({ table }) => (interrupt({ message: "Drop this table?", table }) ? drop({ table }) : "Not approved."),
  about,
);

const State = new StateSchema({ messages: MessagesValue, "ag-ui": z.looseObject({}) });

async function answer(state) {
  const { context, tools } = state["ag-ui"];
  const system = context.map(({ description, value }) => `${description}: ${value}`).join("\n");
  const bound = model.bindTools([dropTable, ...tools]);
  return { messages: [await bound.invoke([{ role: "system", content: system }, ...state.messages])] };
}

// A call to one of the bot's tools ends the run, and the bot comes back with its result.
const route = ({ messages }) => (messages.at(-1).tool_calls?.[0]?.name === dropTable.name ? "tools" : END);

// It skips a call whose id has a result anywhere in what it is given, so it is given the last message only.
const toolNode = new ToolNode([dropTable]);

export const graph = new StateGraph(State)
  .addNode("answer", answer)
  .addNode("tools", ({ messages }, config) => toolNode.invoke({ messages: messages.slice(-1) }, config))
  .addEdge(START, "answer")
  .addConditionalEdges("answer", route)
  .addEdge("tools", "answer")
  .compile();

// It runs the calls of one answer side by side, so their interrupts come together.
export const parallel = createAgent({ model, tools: [dropTable] }).graph;

export const reviewed = createAgent({
  model,
  tools: [tool(drop, about)],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { drop_table: true } })],
}).graph;
