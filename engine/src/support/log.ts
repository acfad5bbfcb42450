import { type DestinationStream, destination, type Logger, pino } from "pino";

/** Errors from HTTP and database clients carry requests, tokens and rows in other properties, so those are left out. */
const describe = (error: unknown, depth = 0): object =>
  error instanceof Error
    ? {
        type: error.name,
        message: error.message,
        stack: error.stack,
        cause: error.cause instanceof Error && depth < 3 ? describe(error.cause, depth + 1) : undefined,
      }
    : { type: typeof error };

/** The lines of one commit go out in one write, before the event loop moves on. */
function standardOutput(): DestinationStream {
  const output = destination();
  const lines: string[] = [];
  const flush = () => output.write(lines.splice(0).join(""));
  return { write: (line) => lines.push(line) === 1 && queueMicrotask(flush) };
}

/** JSON lines, on standard output by default. The kit logs ids and outcomes, never what people wrote. */
export const createLog = (level: string, output = standardOutput()): Logger =>
  pino({ level, base: undefined, serializers: { err: (error) => describe(error) } }, output);
