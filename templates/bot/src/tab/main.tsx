/** @jsxImportSource preact */
import { type ComponentChild, render } from "preact";
import { followSystemTheme } from "./host/index.ts";
import { LocalInbox } from "./host/local.tsx";
import { Inbox } from "./inbox.tsx";
import { Alone, Loading, Placeholder } from "./states.tsx";

const show = (page: ComponentChild) => render(page, document.getElementById("app") as HTMLElement);

const showAlone = (content: ComponentChild) => show(<Alone>{content}</Alone>);

async function startInTeams() {
  showAlone(<Loading />);
  try {
    const { connectToTeams } = await import("./host/teams.ts");
    show(<Inbox host={await connectToTeams()} />);
  } catch {
    followSystemTheme();
    showAlone(
      <Placeholder icon="lock" title="Open this page in Teams">
        Teams signs you in. Open the app there and choose its Approvals tab.
      </Placeholder>,
    );
  }
}

if (document.documentElement.dataset.signIn === "local") {
  followSystemTheme();
  show(<LocalInbox />);
} else {
  void startInTeams();
}
