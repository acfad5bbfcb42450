import { ana, botOf, start, YesNo } from "../../../test/support/teams.tsx";

export const question = (thread, name = "question", options = {}) =>
  thread.awaitChoice(<YesNo text={name} />, { name, ...options });

export async function running(run, options) {
  const teams = await start(botOf(run), options);
  const chat = teams.personalChat(ana);
  await chat.say("go");
  return { teams, chat };
}
