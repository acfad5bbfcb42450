import * as z from "zod";
import { addAgent, defineBot, defineState, Markdown } from "#kit";
import { approval } from "./flows/approval.tsx";
import { ask } from "./flows/ask.tsx";
import { expense } from "./flows/expense.tsx";
import { tools } from "./tools/index.ts";

export const bot = defineBot({ flows: [approval, ask, expense], actions: [] });

const help = (
  <Markdown>
    {[
      "I ask people before anything is done. Try:",
      "**approve** deploy 7 (mention the approvers at the end)",
      "**expense** (a form, then sign-off by your manager, or by someone you mention)",
      "**reset** (the agent forgets this conversation)",
      "**ping**",
    ].join("\n\n")}
  </Markdown>
);

const agent = addAgent(bot, {
  instructions: "You help a team with its services. Be brief. Do not repeat what a tool has shown the user.",
  tools,
  withoutAgent: (
    <Markdown>
      {help}
      {"\n\nI have no agent to answer anything else. To add one, set `AGENT_URL` to an AG-UI agent, "}
      {"or `AGENT_MODEL_URL`, `AGENT_MODEL` and `AGENT_MODEL_KEY` to a model."}
    </Markdown>
  ),
});

bot.onWelcome(({ thread }) => thread.post(help));

// With more words after them, these are for the agent: "reset my password", "expense policy: what is the limit?"
bot.onCommand("ping", (turn) => (turn.argument ? agent.answer(turn) : turn.thread.post("pong")), {
  mentions: "anywhere",
});

bot.onCommand("help", (turn) => (turn.argument ? agent.answer(turn) : turn.thread.post(help)), {
  mentions: "anywhere",
});

bot.onCommand("reset", (turn) => (turn.argument ? agent.answer(turn) : agent.reset(turn)), { mentions: "anywhere" });

// `mentions` has the people at the end of the message. If one of them could not answer, the sender is told instead.
bot.onCommand("expense", (turn) => {
  if (turn.argument) return agent.answer(turn);
  const [manager = { managerOf: turn.from }, another] = turn.mentions;
  if (another) return turn.thread.post("Mention one manager to sign it off.");
  // The date where the claimant is, if Teams gives it.
  const today = String(turn.activity.localTimestamp ?? new Date().toISOString()).slice(0, 10);
  return turn.thread.start(expense, { manager, currency: "EUR", today });
});

// "Approve it" is meant for a card that is open, and names nothing to ask about.
const NAMES_NOTHING = /^([\s,.!]*\b(it|this|that|them|these|those|all|both|the|one|request|please|now)\b)*[\s,.!]*$/i;

bot.onCommand("approve", ({ thread, argument, mentions }) =>
  NAMES_NOTHING.test(argument)
    ? thread.post("To answer a request, use its card. To make one, say what needs approving, as in: approve deploy 7")
    : thread.start(approval, { what: argument, approvers: mentions }),
);

bot.onMessage(agent.answer);

const feedback = defineState(
  "feedback",
  z.array(z.object({ reaction: z.string(), comment: z.string().optional() })).default([]),
);

// Keeps each person's latest thumbs up and down. Send them wherever your team will read them.
bot.onFeedback(({ userState, reaction, comment }) =>
  userState.update(feedback, (earlier) => [...earlier.slice(-19), { reaction, comment }]),
);
