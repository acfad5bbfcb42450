import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

export const generator: { name: string; version: string } = require("#package");

/** A path inside this package, whether it runs from source or from its build. */
export const packagePath = (path: string) => join(dirname(require.resolve("#package")), path);
