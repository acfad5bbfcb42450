// Asks people to answer a remote agent's interrupts. frameworks.ts says what each one means.
import type { Interrupt } from "@ag-ui/core";
import { millisecondsOf } from "../bot/internals.ts";
import { Header, Text } from "../cards/components.ts";
import type { PersonRef } from "../people/person.ts";
import { AGENT_LIMITS, type AgentTurn, REPEATABLE } from "./context.ts";
import { type Resumed, readingOf } from "./frameworks.ts";
import { ask, Decision, Details, meetsRule, OnBehalfOf, RULE_CHANGED, resolveAudience } from "./requests.tsx";
import { type Audience, checkApproval } from "./tool.ts";
import type { Outdated, Pause } from "./transcript.ts";

const MOST_TRIES = 5;

/** Asks all of a run's interrupts at once, and returns an answer for every one. */
export async function answerInterrupts(turn: AgentTurn, round: number, pauses: Pause[]) {
  if (pauses.length === 0) return undefined;
  const plan = () => Promise.all(pauses.slice(0, AGENT_LIMITS.calls).map((pause) => audienceOf(turn, pause)));
  const audiences = (await turn.step(`plan interrupts ${round}`, plan, REPEATABLE)) as Array<Audience | null>;
  const answers = await Promise.all(
    pauses.map((pause, index) => answerInterrupt(turn, nameOf(round, index), pause, audiences[index])),
  );
  return gathered(answers);
}

/** The answers that agree, but whose votes do not meet what `whoAnswers` says now. */
export async function outdatedAmong(turn: AgentTurn, answers: Resumed[]): Promise<Outdated[]> {
  const check = async (answer: Resumed, index: number) => {
    const { consent, interrupt } = answer;
    if (!consent) return [];
    const isMet = await ruleOf(turn, interrupt)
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

async function ruleOf({ options }: AgentTurn, interrupt: Interrupt): Promise<Audience> {
  const chosen = options.whoAnswers ? await options.whoAnswers(interrupt) : {};
  checkApproval("whoAnswers", chosen);
  return chosen;
}

/** Null for an interrupt that is not asked, and so is refused. */
async function audienceOf(turn: AgentTurn, pause: Pause): Promise<Audience | null> {
  const { engine, thread, runId } = turn;
  const { interrupt } = pause;
  try {
    readingOf(pause);
    const audience = resolveAudience(turn, await ruleOf(turn, interrupt));
    const secondsLeft = Math.floor((Date.parse(interrupt.expiresAt ?? "") - engine.now()) / 1000);
    if (secondsLeft < 1) return null;
    const endsSooner = secondsLeft * 1000 < millisecondsOf(audience.expiresIn ?? "7d");
    return endsSooner ? { ...audience, expiresIn: `${secondsLeft}s` } : audience;
  } catch (err) {
    engine.log.error({ err, run: runId }, "agent failed");
    await thread.post(`I could not ask the agent's question here, so I cancelled it. Reference: ${runId}`);
    return null;
  }
}

async function answerInterrupt(
  turn: AgentTurn,
  name: string,
  pause: Pause,
  audience: Audience | null | undefined,
  notice?: string,
): Promise<Answered> {
  if (!audience) return { ...pause, speakers: [] };
  const { tool, message, details, form } = readingOf(pause);
  for (let attempt = 1; attempt <= MOST_TRIES; attempt++) {
    const card = [
      <Header>{tool ? `Allow ${tool}?` : "The agent has a question"}</Header>,
      notice && <Text color="attention">{notice}</Text>,
      <Text>{message}</Text>,
      details.map((one) => <Details of={one} />),
      <OnBehalfOf requester={turn.requester} />,
      form.controls,
      form.hasDecision ? <Decision /> : <Decision yes="Submit" no="Decline" />,
    ];
    const answer = await ask(turn, `${name}, try ${attempt}`, card, audience);
    if (answer.status !== "answered") break;
    const { votes, fields } = answer;
    const speakers = votes.map(({ by }) => by);
    if (answer.value !== "yes") return { ...pause, payload: form.payloadOf(false, fields), speakers };
    const payload = form.payloadOf(true, fields);
    const problem = form.problemWith(payload);
    if (!problem) return { ...pause, payload, consent: { votes, audience }, speakers };
    notice = `That answer was not sent.\n${problem}`;
  }
  return { ...pause, speakers: [] };
}

export async function wantsAnotherTry(turn: AgentTurn, round: number): Promise<boolean> {
  const card = [
    <Text>The agent did not confirm the answer to its question. It may or may not have acted on it.</Text>,
    <Decision yes="Send it again" no="Give up" />,
  ];
  const answer = await ask(turn, `resend ${round}`, card, resolveAudience(turn, {}));
  return answer.status === "answered" && answer.value === "yes";
}
