import { createInterface } from "node:readline";
import { spawn } from "cross-spawn";

/** Its licence is Microsoft's own, so npx fetches it on first use and it stays out of package.json. */
const PLAYGROUND = "@microsoft/m365agentsplayground@0.2.28";

/** Starts the Agents Playground, a stand-in for Teams that needs no account. It opens a browser tab. */
export function startPlayground(ports: { bot: number; playground: number }) {
  const address = `http://127.0.0.1:${ports.playground}`;
  const options = [
    `--app-endpoint=http://127.0.0.1:${ports.bot}/api/messages`,
    `--service-url=${address}/_connector`,
    `--port=${ports.playground}`,
    "--channel-id=msteams",
    "--disable-telemetry",
  ];
  const preload = `--import=${new URL("confine.js", import.meta.url)}`;
  const child = spawn("npx", ["--yes", "--prefer-offline", `--package=${PLAYGROUND}`, "agentsplayground", ...options], {
    env: { ...process.env, NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${preload}` },
    stdio: "pipe",
  });
  child.stderr?.on("data", (chunk) => process.stderr.write(chunk));

  console.log("Starting the Agents Playground. The first start downloads it.");
  // The rest of its output repeats its log panel.
  if (child.stdout) {
    createInterface({ input: child.stdout }).on("line", (line) => {
      if (!line.startsWith("Listening on")) return;
      console.log(`The Playground is at ${address}`);
      console.log("Press r to restart the bot alone. Ctrl-C stops both, and the Playground forgets its chats.");
    });
  }

  return {
    ended: new Promise((resolve) => child.on("exit", resolve).on("error", resolve)),
    stop() {
      child.stdin?.destroy();
      child.kill();
    },
  };
}
