// Imported first by each entry point, so that an older Node gets a sentence and not some library's stack.
const OLDEST = 26;

if (Number.parseInt(process.versions.node, 10) < OLDEST) {
  console.error(`This bot needs Node ${OLDEST} or later, and is running on Node ${process.versions.node}.`);
  process.exit(1);
}
