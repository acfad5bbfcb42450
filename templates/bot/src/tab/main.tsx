/** @jsxImportSource preact */

import { type ComponentChild, render } from "preact";
import { speak, t } from "./api.ts";
import { Inbox } from "./inbox.tsx";
import { LocalInbox } from "./local.tsx";
import { Alone, Loading, Placeholder } from "./parts.tsx";

const show = (page: ComponentChild) => render(page, document.getElementById("app") as HTMLElement);

const showAlone = (content: ComponentChild) => show(<Alone>{content}</Alone>);

/** Sets `data-theme`, which styles/theme.css reads. */
function setTheme(theme: string): void {
  document.documentElement.dataset.theme = theme === "dark" || theme === "contrast" ? theme : "light";
}

function followSystemTheme(): void {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.onchange = () => setTheme(dark.matches ? "dark" : "light");
  setTheme(dark.matches ? "dark" : "light");
}

async function startInTeams() {
  showAlone(<Loading />);
  try {
    const { connectToTeams } = await import("./teams.ts");
    show(<Inbox host={await connectToTeams(setTheme)} />);
  } catch {
    await speak(navigator.language);
    followSystemTheme();
    showAlone(
      <Placeholder icon="lock" title={t("Open this page in Teams")}>
        {t("Teams signs you in. Open the app there and choose its Approvals tab.")}
      </Placeholder>,
    );
  }
}

if (document.documentElement.dataset.signIn === "local") {
  followSystemTheme();
  void speak(navigator.language).then(() => show(<LocalInbox />));
} else {
  void startInTeams();
}
