// A model's reasoning. No chat shows it, but some providers refuse a tool call that comes back without it.
import { isRecord, parseJson } from "./transcript.ts";

const [OPEN, CLOSE] = ["<think>", "</think>"];
/** The fields of a message in which providers stream it as text. */
const TEXT_FIELDS = ["reasoning_content", "reasoning"];
/** The fields of one of `reasoning_details` that come in fragments. */
const FRAGMENTS = ["text", "summary"];

type Fields = Record<string, unknown>;
/** `thought` is the `<think>` block that the text began with. Only the `model` that wrote them gets them back. */
type Sealed = { model: string; fields: Fields; thought?: string };

/** Gathers the reasoning of one completion. */
export class Reasoning {
  readonly #texts: Record<string, string> = {};
  readonly #details: Fields[] = [];
  #thought = "";
  #place: "before" | "inside" | "after" | "answer" = "before";

  /** Returns the part of `text` that people may read. */
  read(delta: object, text: string): string {
    const fields = delta as Fields;
    for (const name of TEXT_FIELDS)
      if (typeof fields[name] === "string") this.#texts[name] = (this.#texts[name] ?? "") + fields[name];
    for (const detail of [fields.reasoning_details].flat().filter(isRecord)) this.#addDetail(detail);
    return this.#withoutThought(text);
  }

  /** What was held back because it looked like the start of a tag, and was not. */
  get rest(): string {
    return this.#place === "before" ? this.#thought.trim() : "";
  }

  sealFor(model: string): string | undefined {
    const fields = { ...this.#texts, ...(this.#details.length > 0 && { reasoning_details: this.#details }) };
    return seal({ model, fields, thought: this.#place === "before" ? "" : this.#thought });
  }

  #addDetail(detail: Fields): void {
    const last = this.#details.at(-1);
    const goesOn = last && last.type === detail.type && last.index === detail.index && !("data" in detail);
    if (!goesOn) return void this.#details.push({ ...detail });
    for (const [name, value] of Object.entries(detail))
      if (value) last[name] = FRAGMENTS.includes(name) ? `${last[name] ?? ""}${value}` : value;
  }

  /** Only a block at the very start is reasoning. Later on, the answer may be about the tag. */
  #withoutThought(text: string): string {
    if (this.#place === "answer") return text;
    if (this.#place === "after") {
      if (text.trim()) this.#place = "answer";
      return text.trimStart();
    }
    const searchFrom = this.#thought.length - CLOSE.length;
    const all = this.#thought + text;
    this.#thought = all;
    if (this.#place === "before") {
      const start = all.trimStart();
      if (start.startsWith(OPEN)) this.#place = "inside";
      else if (OPEN.startsWith(start)) return "";
      else {
        [this.#place, this.#thought] = ["answer", ""];
        return all;
      }
    }
    const end = all.indexOf(CLOSE, searchFrom);
    if (end < 0) return "";
    [this.#place, this.#thought] = ["after", all.slice(0, end + CLOSE.length)];
    return this.#withoutThought(all.slice(end + CLOSE.length));
  }
}

/** As the `encryptedValue` of an AG-UI message or call, which the history keeps and nothing else reads. */
export const seal = (sealed: Sealed): string | undefined =>
  sealed.thought || Object.keys(sealed.fields).length > 0 ? JSON.stringify(sealed) : undefined;

export function unseal(value: string | undefined, model: string): Sealed {
  const sealed = parseJson(value ?? "");
  return isRecord(sealed) && sealed.model === model ? (sealed as Sealed) : { model, fields: {} };
}
