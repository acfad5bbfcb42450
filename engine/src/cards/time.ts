import { isEnglish } from "../languages/words.ts";
import type { Content } from "./tree.ts";

type Reader = { readonly locale?: string; readonly timeZone?: string };

/** No name or translation holds this, so it shows where in a sentence the time goes. */
const MARK = "\0time\0";

/** A time, or a sentence around one. On a card, each reader's client shows it in their own zone. */
export function withTime(at: number, reader: Reader & { channel: string }, sentence = (time: string) => time): Content {
  const [before, ...after] = sentence(MARK).split(MARK);
  // Clients take no milliseconds.
  const props = { time: `${new Date(at).toISOString().slice(0, 19)}Z` };
  // Teams shows the text only where a card cannot be drawn, which is not worth an `Intl` formatter on every card.
  const time = { type: "text", props, children: [timeAsText(at, reader.channel === "msteams" ? {} : reader)] };
  return [before, after.map((text) => [time, text])];
}

/** For plain text, which is the same for all who read it, and so names its zone. */
export function timeAsText(at: number, { locale = "en", timeZone }: Reader): string {
  if (timeZone || !isEnglish(locale)) {
    try {
      const day = { year: "numeric", month: "short", day: "numeric" } as const;
      const clock = { hour: "numeric", minute: "2-digit", timeZoneName: "short" } as const;
      return new Date(at).toLocaleString([locale, "en"], { ...day, ...clock, timeZone: timeZone ?? "UTC" });
    } catch {
      // The client named a zone or a locale that is not known here.
    }
  }
  const iso = new Date(at).toISOString();
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
}
