import { type CardNode, createNode } from "../tree.ts";
import { type Element, lower, missingIn, stringOf } from "./phrase.ts";

/** Above this many, options stay in the bot and are searched. */
const MOST_LISTED = 100;

/** A default that the data lacks is simply not set. */
function optional(value: unknown): string | undefined {
  const text = stringOf(value);
  return text && missingIn(text) === undefined ? text : undefined;
}

function numberOf(input: Element, property: string): number | undefined {
  const text = property === "value" ? optional(input.value) : stringOf(input[property]) || undefined;
  if (text === undefined) return undefined;
  if (Number.isFinite(Number(text))) return Number(text);
  const path = missingIn(text);
  throw new Error(
    `The \`${property}\` of "${input.id}" must be a number${path ? `, and the data lacks "${path}"` : ""}.`,
  );
}

export function fieldOf(input: Element): CardNode {
  const name = stringOf(input.id);
  if (!name) throw new Error(`An ${input.type} of the card has no \`id\`.`);
  const placeholder = optional(input.placeholder);
  const label = stringOf(input.label) || placeholder;
  const value = optional(input.value);
  const field = (type: string, props: object) =>
    createNode(type, {
      name,
      label,
      placeholder,
      required: input.isRequired === true || undefined,
      ...props,
    } as object);

  switch (input.type) {
    case "Input.Text":
      return field("input", {
        type: lower(input.style) === "password" ? "password" : undefined,
        value,
        multiline: input.isMultiline === true || undefined,
        maxLength: numberOf(input, "maxLength") || undefined,
        // A card's regex may match anywhere in the answer, and a pattern must match all of it.
        pattern: input.regex ? `[^]*?(?:${input.regex})[^]*` : undefined,
        errorMessage: stringOf(input.errorMessage),
      });
    case "Input.Number": {
      const [value, min, max] = ["value", "min", "max"].map((property) => numberOf(input, property));
      return field("input", { type: "number", value, min, max });
    }
    case "Input.Date":
    case "Input.Time": {
      const [min, max] = [input.min, input.max].map((limit) => stringOf(limit) || undefined);
      return field("input", { type: input.type === "Input.Date" ? "date" : "time", value, min, max });
    }
    case "Input.Toggle":
      return field("input", {
        type: "toggle",
        label: [input.label, input.title].flatMap((text) => stringOf(text) || []).join(" ") || undefined,
        value: value === String(input.valueOn ?? "true"),
      });
    case "Input.ChoiceSet": {
      const multi = input.isMultiSelect === true || undefined;
      const chosen = { multi, value: multi ? value?.split(",").map((one) => one.trim()) : value };
      const dataset = stringOf(input["choices.data"]?.dataset);
      if (dataset?.startsWith("graph.microsoft.com/users")) return field("input", { type: "people", ...chosen });
      if (dataset) {
        throw new Error(
          `The choices of "${name}" come from "${dataset}", so an answer could not be checked. Bind them all to \`choices\`: a long list is searched in the bot.`,
        );
      }
      const options = [input.choices ?? []].flat().map((choice: Element) => ({
        label: stringOf(choice.title ?? choice) ?? "",
        value: stringOf(choice.value ?? choice) ?? "",
      }));
      return field("select", {
        ...chosen,
        // A blank choice stands for "none", which an unanswered select already is.
        options: options.filter((option) => option.value.trim() !== ""),
        search: options.length > MOST_LISTED || undefined,
        expanded: lower(input.style) === "expanded" || undefined,
      });
    }
    default:
      throw new Error(`"${name}" is an ${input.type}, whose answer the bot cannot check. Use another kind of input.`);
  }
}
