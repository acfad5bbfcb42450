import type { Interrupt } from "@ag-ui/core";
import { Header, Text } from "../../cards/components.ts";
import type { PersonRef } from "../../people/person.ts";
import { millisecondsOf } from "../../support/time.ts";
import { Decision, Details, OnBehalfOf } from "../calls/card.tsx";
import { type AgentTurn, REPEATABLE } from "../context.ts";
import { AGENT_LIMITS } from "../limits.ts";
import type { Pause } from "../outcome.ts";
import { ask, placed } from "../question.ts";
import { type Audience, checkApproval } from "../tool.ts";
import { parseJson } from "../transcript.ts";
import { type Form, formOf } from "./form.ts";
import type { Resumed } from "./resume.ts";
import type { Schema } from "./schema.ts";

const MOST_TRIES = 5;
const CONFIRMATION: Schema = {
  type: "object",
  properties: { approved: { type: "boolean" }, comment: { type: "string", title: "Comment", description: "Optional" } },
};

/** Asks all of a run's interrupts at once, and returns an answer for every one. */
export async function answerPauses(turn: AgentTurn, round: number, pauses: Pause[]) {
  if (pauses.length === 0) return undefined;
  const plan = () =>
    Promise.all(pauses.slice(0, AGENT_LIMITS.calls).map(({ interrupt }) => audienceOf(turn, interrupt)));
  const audiences = (await turn.step(`plan interrupts ${round}`, plan, REPEATABLE)) as Array<Audience | null>;
  const answers = await Promise.all(
    pauses.map((pause, index) => {
      const audience = audiences[index];
      return audience ? answerPause(turn, `interrupt ${round + 1}.${index + 1}`, pause, audience) : { speakers: [] };
    }),
  );
  const resume: Resumed[] = pauses.map((pause, index) => ({ ...answers[index], ...pause }));
  return { resume, speakers: answers.flatMap(({ speakers }): PersonRef[] => speakers) };
}

/** Null for an interrupt that is not asked, and so is cancelled. */
async function audienceOf(turn: AgentTurn, interrupt: Interrupt): Promise<Audience | null> {
  const { options, kernel, thread, runId } = turn;
  try {
    formFor(interrupt);
    const chosen = options.whoAnswers ? await options.whoAnswers(interrupt) : {};
    checkApproval("whoAnswers", chosen);
    const audience = placed(turn, chosen);
    const secondsLeft = Math.floor((Date.parse(interrupt.expiresAt ?? "") - kernel.now()) / 1000);
    if (secondsLeft < 1) return null;
    const endsSooner = secondsLeft * 1000 < millisecondsOf(audience.expiresIn ?? "7d");
    return endsSooner ? { ...audience, expiresIn: `${secondsLeft}s` } : audience;
  } catch (err) {
    kernel.log.error({ err, run: runId }, "agent failed");
    await thread.post(`I could not ask the agent's question here, so I cancelled it. Reference: ${runId}`);
    return null;
  }
}

const formFor = ({ responseSchema, reason }: Interrupt): Form =>
  formOf(responseSchema ?? (reason === "input_required" ? { type: "string" } : CONFIRMATION));

async function answerPause(turn: AgentTurn, name: string, { interrupt, call, isLegacy }: Pause, audience: Audience) {
  const form = formFor(interrupt);
  const details = call ? (parseJson(call.arguments) ?? call.arguments) : isLegacy && interrupt.metadata;
  let problem: string | undefined;
  for (let attempt = 1; attempt <= MOST_TRIES; attempt++) {
    const card = [
      <Header>{call ? `Allow ${call.name}?` : "The agent has a question"}</Header>,
      problem && <Text color="attention">{`That answer was not sent.\n${problem}`}</Text>,
      <Text>{interrupt.message}</Text>,
      Boolean(details) && <Details of={details} />,
      <OnBehalfOf requester={turn.requester} />,
      form.controls,
      form.hasDecision ? <Decision /> : <Decision yes="Submit" no="Decline" />,
    ];
    const answer = await ask(turn, `${name}, try ${attempt}`, card, audience);
    if (answer.status !== "answered") break;
    const agrees = answer.value === "yes";
    const speakers = answer.votes.map(({ by }) => by);
    if (!agrees && !form.hasDecision) return { speakers };
    const payload = form.payloadOf(agrees, answer.fields);
    problem = agrees ? form.problemWith(payload) : undefined;
    if (!problem) return { payload, speakers };
  }
  return { speakers: [] };
}

export async function wantsAnotherTry(turn: AgentTurn, round: number): Promise<boolean> {
  const card = [
    <Text>The agent did not confirm the answer to its question. It may or may not have acted on it.</Text>,
    <Decision yes="Send it again" no="Give up" />,
  ];
  const answer = await ask(turn, `resend ${round}`, card, placed(turn, {}));
  return answer.status === "answered" && answer.value === "yes";
}
