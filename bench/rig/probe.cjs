// Preloaded into every measured bot, ours and the peers alike, to report what the process has used.
process.on("message", async (question) => {
  if (question === "heap") await collectGarbage();
  const { user, system } = process.cpuUsage();
  process.send(question === "heap" ? process.memoryUsage().heapUsed / 1e6 : (user + system) / 1000);
});
process.on("disconnect", () => process.exit());

/** `--expose-gc` would keep a bot from using its compile cache, which is tied to V8's flags. */
async function collectGarbage() {
  const session = new (require("node:inspector/promises").Session)();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}
