// undici has types only for its index, which also loads a fetch, WebSocket, caches and mocks.
declare module "undici/lib/dispatcher/agent.js" {
  export { Agent as default } from "undici";
}
