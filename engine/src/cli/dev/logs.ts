import { pino } from "pino";

/** Turns one of the bot's JSON log lines into a line for people. Other output passes through. */
export function readable(line: string): string {
  try {
    const { time, level, msg, err, ...fields } = JSON.parse(line);
    const label = pino.levels.labels[level];
    if (!label) return line;
    const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const lines = [[new Date(time).toTimeString().slice(0, 8), label.padEnd(5), msg, ...details].join(" ")];
    for (let error = err; error; error = error.cause) lines.push(error.stack ?? JSON.stringify(error));
    return lines.join("\n");
  } catch {
    return line;
  }
}
