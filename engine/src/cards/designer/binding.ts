// Microsoft's library fills in a template, and cannot say afterwards which text came from the data. So each string is
// split beforehand, and the library is given its expressions one at a time.
import { randomUUID } from "node:crypto";
import type { CardNode } from "../tree.ts";
import { missing, missingIn, Phrase } from "./phrase.ts";

/** The properties that a client may read as Markdown. */
const SHOWN = new Set(["text", "title", "label", "legend"]);

const BINDS = /\$\{|"\$(?:data|when)":/;

/** A flow draws its card again after each restart, and must get the same one. */
const UNSTEADY = /\b(utcNow|newGuid|rand|getPastTime|getFutureTime|get(?:Next|Previous)Viable(?:Date|Time))\s*\(/;

/** Gives a function that binds data to the card and hands the result, with its `Phrase`s, to `convert`. */
export async function compile(card: object) {
  const key = randomUUID();
  const written: string[][] = [];

  function prepare(json: unknown, name: string, within: "card" | "facts" | "data"): unknown {
    if (Array.isArray(json)) return json.map((item) => prepare(item, name, within));
    if (typeof json === "object" && json !== null) {
      const isAction = String((json as { type?: unknown }).type).startsWith("Action.");
      const below = (name: string) =>
        within === "card" && (name === "facts" || (isAction && name === "data"))
          ? name
          : name === "$data"
            ? "data"
            : within;
      return Object.fromEntries(Object.entries(json).map(([name, value]) => [name, prepare(value, name, below(name))]));
    }
    if (typeof json !== "string") return json;
    const { texts, expressions } = split(json);
    const isShown = !name.startsWith("$") && (within === "facts" || (within === "card" && SHOWN.has(name)));
    // A lone expression keeps its type, such as a number or a list.
    const isMixed = expressions.length > 1 || (expressions.length === 1 && texts.join("") !== "");
    if (!isShown && (!isMixed || name.startsWith("$") || within === "data")) return json;
    return { [key]: written.push(texts) - 1, bound: expressions.map((value) => ({ value })) };
  }

  function revive(_: string, json: { bound: { value?: unknown }[] } & Record<string, unknown>) {
    const texts = typeof json?.[key] === "number" && written[json[key]];
    return texts
      ? new Phrase(
          texts,
          json.bound.map(({ value }) => asText(value)),
        )
      : json;
  }

  const prepared = prepare(card, "", "card");
  const expand = BINDS.test(JSON.stringify(card)) ? await expanderOf(prepared) : () => prepared;

  return (data: unknown, convert: (expanded: unknown) => CardNode): CardNode => {
    const expanded = expand(JSON.parse(JSON.stringify(data ?? {})));
    const tree = convert(JSON.parse(JSON.stringify(expanded), revive));
    const path = missingIn(JSON.stringify(tree));
    if (path === undefined) return tree;
    throw new Error(
      `The card shows \${${path}}, which its \`data\` lacks. If it is optional, give the element a "$when".`,
    );
  };
}

async function expanderOf(prepared: unknown): Promise<($root: unknown) => unknown> {
  const { GlobalSettings, Template } = await loadLibrary();
  const template = explained("The card's template cannot be read.", () => new Template(prepared));
  return ($root) => {
    const usual = GlobalSettings.getUndefinedFieldValueSubstitutionString;
    GlobalSettings.getUndefinedFieldValueSubstitutionString = missing;
    try {
      return explained("The card's data does not fit its template.", () => template.expand({ $root }));
    } finally {
      GlobalSettings.getUndefinedFieldValueSubstitutionString = usual;
    }
  };
}

async function loadLibrary() {
  try {
    // The package's main file brings in the types of a card renderer that it does not depend on.
    const library = await import("adaptivecards-templating/lib/template-engine.js");
    // A bundle gives CommonJS only as the default export, and tsx gives it only by name.
    return library.default ?? library;
  } catch (cause) {
    throw new Error("To bind data to a card, run `npm install adaptivecards-templating adaptive-expressions`.", {
      cause,
    });
  }
}

const asText = (value: unknown) => (typeof value === "object" && value ? JSON.stringify(value) : String(value ?? ""));

function explained<Result>(context: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const message = cause instanceof Error ? cause.message : String(cause);
    const path = missingIn(message);
    throw new Error(`${context} ${path === undefined ? message : `It lacks "${path}".`}`, { cause });
  }
}

const STRING = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`/gs;
const STRING_OR_BRACE = new RegExp(`${STRING.source}|[{}]`, "gs");

/** The `${…}` expressions in a string, and the text before, between and after them. */
function split(source: string): { texts: string[]; expressions: string[] } {
  const texts: string[] = [];
  const expressions: string[] = [];
  let rest = source;
  for (let start = rest.indexOf("${"); start >= 0; start = rest.indexOf("${")) {
    let depth = 0;
    const end = [...rest.slice(start).matchAll(STRING_OR_BRACE)].find(([token]) => {
      depth += token === "{" ? 1 : token === "}" ? -1 : 0;
      return depth === 0;
    });
    if (!end) throw new SyntaxError(`"${source}" has a \${ that is never closed.`);
    const expression = rest.slice(start, start + end.index + 1);
    const unsteady = UNSTEADY.exec(expression.replace(STRING, ""))?.[1];
    if (unsteady) throw new Error(`${unsteady}() would change the card while it waits. Pass the value in \`data\`.`);
    texts.push(rest.slice(0, start));
    expressions.push(expression);
    rest = rest.slice(start + expression.length);
  }
  return { texts: [...texts, rest], expressions };
}
