import { pathToFileURL } from "node:url";
import { register } from "tsx/esm/api";

// The command needs the team's flows and renderer, so the project has the entry point. Here it runs from source.
register();
await import(pathToFileURL("src/operator.ts").href);
