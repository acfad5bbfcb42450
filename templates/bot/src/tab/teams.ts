import { app, authentication, pages } from "@microsoft/teams-js";
import { type Host, speak } from "./api.ts";

/** Rejects outside Teams. It has a file of its own so that teams-js runs only when the page signs in through Teams. */
export async function connectToTeams(setTheme: (theme: string) => void): Promise<Host> {
  await app.initialize();
  const context = await app.getContext();
  setTheme(context.app.theme);
  app.registerOnThemeChangeHandler(setTheme);
  await speak(context.app.locale || navigator.language);
  void app.notifySuccess();
  return {
    person: context.user?.id ?? "",
    // Teams keeps the token and renews it, so it is asked each time.
    authorization: async () => `Bearer ${await authentication.getAuthToken()}`,
    openInTeams: (url) => void app.openLink(url),
    requestId: context.page.subPageId,
    onBack: (handler) => pages.backStack.isSupported() && pages.backStack.registerBackButtonHandler(handler),
  };
}
