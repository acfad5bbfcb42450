// Asks people to answer a remote agent's interrupts. frameworks.tsx says what each one means.

import { isDeepStrictEqual } from "node:util";
import { asStored, millisecondsOf, phrase } from "../bot/internals.ts";
import { Text } from "../cards/components.ts";
import { english } from "../languages/index.ts";
import type { PersonRef } from "../people/person.ts";
import { findAll, isSubmitButton, textOf, toTree } from "../platform.ts";
import type { Vote } from "../store/documents.ts";
import { AGENT_LIMITS, type AgentTurn, REPEATABLE, referenceTo, wordsOf } from "./context.ts";
import { defaultPrompt, type InterruptPrompt, interruptOf, type Resumed } from "./frameworks.tsx";
import { ask, Decision, meetsRule, RULE_CHANGED, resolveAudience } from "./requests.tsx";
import { type Audience, checkApproval } from "./tool.ts";
import type { Outdated, Pause } from "./transcript.ts";

const MOST_TRIES = 5;

/** Asks all of a run's interrupts at once, and returns an answer for every one. */
export async function answerInterrupts(turn: AgentTurn, round: number, pauses: Pause[]) {
  if (pauses.length === 0) return undefined;
  const most = AGENT_LIMITS.calls;
  const plan = async () => {
    if (pauses.length > most)
      await turn.thread.post(
        wordsOf(turn)("The agent asked {count} questions at once. I refused all but the first {most}.", {
          count: pauses.length,
          most,
        }),
      );
    return Promise.all(pauses.slice(0, most).map((pause) => audienceOf(turn, pause)));
  };
  const audiences = (await turn.step(`plan interrupts ${round}`, plan, REPEATABLE)) as Array<Audience | null>;
  const answers = await Promise.all(
    pauses.map((pause, index) => answerInterrupt(turn, nameOf(round, index), pause, audiences[index])),
  );
  return gathered(answers);
}

/** The answers that agree, but whose votes do not meet what `whoAnswers` says now. */
export async function outdatedAmong(turn: AgentTurn, answers: Resumed[]): Promise<Outdated[]> {
  const check = async (answer: Resumed, index: number) => {
    const { consent } = answer;
    if (!consent) return [];
    const isMet = await ruleOf(turn, answer)
      .then((current) => meetsRule(turn, consent, current))
      .catch(() => false);
    return isMet ? [] : [{ index, audience: await audienceOf(turn, answer) }];
  };
  return (await Promise.all(answers.map(check))).flat();
}

/** Asks for the outdated answers again, and keeps the others. */
export async function answerAgain(turn: AgentTurn, round: number, earlier: Resumed[], outdated: Outdated[]) {
  const answers = await Promise.all(
    earlier.map(({ payload, consent, ...pause }, index) => {
      const again = outdated.find((one) => one.index === index);
      if (again) return answerInterrupt(turn, nameOf(round, index), pause, again.audience, RULE_CHANGED);
      return { ...pause, payload, consent, speakers: [] };
    }),
  );
  return gathered(answers);
}

type Answered = Resumed & { speakers: PersonRef[] };

const nameOf = (round: number, index: number) => `interrupt ${round + 1}.${index + 1}`;

const gathered = (answers: Answered[]) => ({
  resume: answers.map(({ speakers: _, ...answer }): Resumed => answer),
  speakers: answers.flatMap(({ speakers }) => speakers),
});

async function ruleOf({ options, requester }: AgentTurn, pause: Pause): Promise<Audience> {
  const chosen = options.whoAnswers ? await options.whoAnswers(interruptOf(pause, requester)) : {};
  checkApproval("whoAnswers", chosen);
  return chosen;
}

/** Throws if the interrupt's schema is malformed, or the team's hook is at fault. */
function promptFor({ options, requester }: AgentTurn, pause: Pause): InterruptPrompt {
  const prompt = options.onInterrupt?.(interruptOf(pause, requester));
  if (!prompt) return defaultPrompt(interruptOf(pause, requester));
  if (prompt.card && typeof prompt.resume === "function") return prompt;
  throw new TypeError("`onInterrupt` must return { card, resume } or undefined, and cannot be async.");
}

/** Undefined if the interrupt has no way to say no. */
function refusalOf(turn: AgentTurn, pause: Pause): unknown {
  for (const prompt of [() => promptFor(turn, pause), () => defaultPrompt(interruptOf(pause, turn.requester))]) {
    try {
      const { refusal } = prompt();
      if (refusal !== undefined) return asStored(refusal);
    } catch {
      // This was logged when the interrupt could not be asked.
    }
  }
  return undefined;
}

/** Null for an interrupt that is not asked, and so is refused. */
async function audienceOf(turn: AgentTurn, pause: Pause): Promise<Audience | null> {
  const { engine, thread, runId } = turn;
  const { interrupt } = pause;
  try {
    promptFor(turn, pause);
    const audience = resolveAudience(turn, await ruleOf(turn, pause));
    const secondsLeft = Math.floor((Date.parse(interrupt.expiresAt ?? "") - engine.now()) / 1000);
    if (secondsLeft < 1) return null;
    const endsSooner = secondsLeft * 1000 < millisecondsOf(audience.expiresIn ?? "7d");
    return endsSooner ? { ...audience, expiresIn: `${secondsLeft}s` } : audience;
  } catch (err) {
    engine.log.error({ err, run: runId }, "agent failed");
    await thread.post(
      `${wordsOf(turn)("I could not ask the agent's question here, so I cancelled it.")} ${referenceTo(turn)}`,
    );
    return null;
  }
}

async function answerInterrupt(
  turn: AgentTurn,
  name: string,
  pause: Pause,
  audience: Audience | null | undefined,
  notice?: { children: string },
): Promise<Answered> {
  const refused = { ...pause, refusal: refusalOf(turn, pause), speakers: [] };
  if (!audience) return refused;
  const prompt = promptFor(turn, pause);
  for (let attempt = 1; attempt <= MOST_TRIES; attempt++) {
    const card = notice ? [<Text color="attention" {...notice} />, prompt.card] : prompt.card;
    const answer = await ask(turn, { name: `${name}, try ${attempt}`, card, about: prompt.about }, audience);
    if (answer.status !== "answered") break;
    const { votes } = answer;
    const speakers = votes.map(({ by }) => by);
    const read = readVote(prompt, answer);
    if ("err" in read) {
      const report = () => turn.engine.log.error({ err: read.err, run: turn.runId }, "agent failed");
      await turn.step(`${name}: not read`, report, REPEATABLE);
      await turn.thread.post(
        `${wordsOf(turn)("I could not pass that answer on, so the agent gets a refusal.")} ${referenceTo(turn)}`,
      );
      break;
    }
    const { payload, agrees, problem } = read;
    if (!problem) return { ...refused, payload, consent: agrees ? { votes, audience } : undefined, speakers };
    notice = phrase("That answer was not sent.\n{problem}", { problem });
  }
  return refused;
}

/** Any vote agrees unless its button `rejects`, so that the rule is checked again for all that might be consent. */
function readVote(prompt: InterruptPrompt, vote: Vote) {
  try {
    const given = prompt.resume(vote);
    if (given instanceof Promise) {
      given.catch(() => {});
      throw new TypeError("The `resume` that `onInterrupt` returns cannot be async.");
    }
    const payload = asStored(given);
    const rejects = findAll(toTree(prompt.card), isSubmitButton).some(
      (button) =>
        button.props.rejects &&
        isDeepStrictEqual([textOf(button), asStored(button.props.value)], [vote.title, vote.value]),
    );
    const agrees = !rejects && payload !== undefined;
    return { payload, agrees, problem: rejects ? undefined : prompt.problemWith?.(payload) };
  } catch (err) {
    return { err };
  }
}

export async function wantsAnotherTry(turn: AgentTurn, round: number): Promise<boolean> {
  const card = [
    <Text {...phrase("The agent did not confirm the answer to its question. It may or may not have acted on it.")} />,
    <Decision yes={english("Send it again")} no={english("Give up")} />,
  ];
  const answer = await ask(turn, { name: `resend ${round}`, card, about: "resend" }, resolveAudience(turn, {}));
  return answer.status === "answered" && answer.value === "yes";
}
