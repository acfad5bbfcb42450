// Imported first by each entry point, since Yeoman's libraries fail with a stack as an older Node loads them.
const OLDEST = 26;

if (Number.parseInt(process.versions.node, 10) < OLDEST) {
  console.error(`The generator needs Node ${OLDEST} or later, and is running on Node ${process.versions.node}.`);
  process.exit(1);
}
