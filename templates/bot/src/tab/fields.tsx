/** @jsxImportSource preact */

import {
  type Button,
  type CardNode,
  findAll,
  isField,
  type Submission,
  specOf,
} from "copilotkit-teams-engine/tab/page";
import { t } from "./api.ts";
import { type Control, controlsIn } from "./memory.ts";

/** Without a limit, a date field takes years of up to six digits. */
const LAST_DATE = "9999-12-31";

const decimalMark = () => t.number(0.5).charAt(1);

/** The prefix keeps a field's name from hiding a property of the form. */
const nameInForm = (name: string) => `field:${name}`;

/** The browser holds what is typed, so a refresh of the request leaves it alone. The server checks it again. */
export function Field({ node }: { node: CardNode }) {
  const { kind, label, required, options = [], min, max, maxLength, ...spec } = specOf(node);
  const { value, placeholder, multiline } = node.props as {
    value?: unknown;
    placeholder?: string;
    multiline?: boolean;
  };
  const name = nameInForm(spec.name);
  const title = (
    <span>
      {label}
      {required && (
        <span class="required" aria-hidden="true">
          {" *"}
        </span>
      )}
    </span>
  );

  if (kind === "toggle") {
    return (
      <label class="option">
        <input type="checkbox" name={name} value="true" required={required} defaultChecked={value === true} /> {title}
      </label>
    );
  }
  if (kind === "multiselect") {
    return (
      <fieldset class="field">
        <legend>{title}</legend>
        {spec.search && <input type="search" aria-label={t("Search {label}", { label })} onInput={narrowOptions} />}
        {options.map((option) => (
          <label class="option">
            <input
              type="checkbox"
              name={name}
              value={option.value}
              defaultChecked={[value].flat().includes(option.value)}
            />
            {option.label}
          </label>
        ))}
      </fieldset>
    );
  }

  if (kind === "person" || kind === "people") {
    return (
      <label class="field">
        {title}
        <input name={name} required={required} defaultValue={String(value ?? "")} />
        <small>{t("Pick people on the card in the chat, or paste Entra object ids here.")}</small>
      </label>
    );
  }

  const typed = { name, required, placeholder, defaultValue: String(value ?? "") };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: each branch is a control
    <label class="field">
      {title}
      {kind === "select" ? (
        <select name={name} required={required}>
          <option value="">{placeholder ?? t("Choose…")}</option>
          {options.map((option) => (
            <option value={option.value} selected={option.value === value}>
              {option.label}
            </option>
          ))}
        </select>
      ) : kind === "number" ? (
        // A browser's number field drops the keys that it does not expect, which turns 12,50 into 1250.
        // The decimal keypad of an iPhone has no minus.
        <input
          {...typed}
          defaultValue={typed.defaultValue.replace(".", decimalMark())}
          inputMode={Number(min) >= 0 ? "decimal" : "text"}
          onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
        />
      ) : multiline ? (
        <textarea {...typed} maxLength={maxLength} rows={3} dir="auto" />
      ) : (
        <input
          {...typed}
          type={kind as "text"}
          min={min}
          max={max ?? (kind === "date" ? LAST_DATE : undefined)}
          maxLength={maxLength}
        />
      )}
    </label>
  );
}

/** Ticked options stay in view, so that nothing is sent unseen. */
function narrowOptions({ currentTarget: box }: { currentTarget: HTMLInputElement }) {
  const typed = box.value.trim().toLowerCase();
  for (const option of box.parentElement?.querySelectorAll("label") ?? []) {
    const isShown = option.querySelector(":checked") || option.textContent.toLowerCase().includes(typed);
    option.style.display = isShown ? "" : "none";
  }
}

/** What is entered in a card's fields. A number that cannot be read is left blank, and makes the form invalid. */
export function readForm(form: HTMLFormElement, card: CardNode): Submission["fields"] {
  const entered = new FormData(form);
  return findAll(card, isField).map((node) => {
    const { name, kind } = specOf(node);
    const values = entered.getAll(nameInForm(name)).map(String);
    if (kind !== "number") return [name, kind === "multiselect" ? values : (values[0] ?? "")];
    const input = form.elements.namedItem(nameInForm(name)) as HTMLInputElement;
    // The card's own value was not typed by anyone, so it is in no doubt.
    const { text, problem = "" } =
      input.value === input.defaultValue ? { text: input.value.replace(decimalMark(), ".") } : readNumber(input.value);
    input.setCustomValidity(problem);
    return [name, text];
  });
}

/** Every field that is not fit to send, each marked and explained. Call `readForm` first, which checks the numbers. */
export function problemsIn(
  form: HTMLFormElement,
  card: CardNode,
  { rejects, requires }: Button,
): { control: Control; text: string }[] {
  const entered = new FormData(form);
  return findAll(card, isField).flatMap((node) => {
    const spec = specOf(node);
    const control = controlsIn(form).find(({ name }) => name === nameInForm(spec.name));
    if (!control) return [];
    const isDemanded = Boolean(requires?.includes(spec.name));
    const value = entered.getAll(control.name).join("").trim();
    // A button that rejects works whatever is in the fields that it does not ask for.
    const problem =
      (isDemanded || !rejects) && problemWith({ ...spec, required: spec.required || isDemanded }, control, value);
    control.setAttribute("aria-invalid", String(Boolean(problem)));
    control.closest(".field, .option")?.setAttribute("data-problem", problem || "");
    return problem ? { control, text: `${spec.label}: ${problem}` } : [];
  });
}

/** The rest is in the browser's words, because only it knows how its date and time fields write their values. */
function problemWith({ kind, required }: ReturnType<typeof specOf>, control: Control, value: string) {
  const { badInput, valid } = control.validity;
  if (required && !value && !badInput) return kind === "toggle" ? t("Tick this.") : t("Fill this in.");
  return valid ? undefined : control.validationMessage;
}

/** A sign, digits with or without thousands separators, and decimals after a point or a comma. */
const NUMBER = /^([+-]?)(\d*|[1-9]\d{0,2}([.,'’\s])\d{3}(?:\3\d{3})*)(?:([.,])(\d+))?$/;
/** `1,250` and `1.250` are over a thousand in some countries and under two in others. `1250,000` may lack a comma. */
const AMBIGUOUS = /^([+-]?[1-9](?:\d{0,2}|\d+(?=,)))[.,](\d{3})$/;
/** A JavaScript number keeps this many for certain. */
const EXACT_DIGITS = 15;

/** Reads a number as people write it in any country, but only if it can mean nothing else. */
function readNumber(typed: string): { text: string; problem?: string } {
  const text = typed.trim().replace("−", "-");
  if (text === "") return { text };
  const refuse = (problem: string) => ({ text: "", problem });

  const [, before, after] = AMBIGUOUS.exec(text) ?? [];
  if (after) {
    const decimals = after.endsWith("0") ? after.slice(0, 2) : `${after}0`;
    return refuse(
      t("{typed} can be read in two ways. Write {whole} or {decimal}.", {
        typed: text,
        whole: before + after,
        decimal: before + decimalMark() + decimals,
      }),
    );
  }
  const [, sign, whole, separator, mark, decimals = ""] = NUMBER.exec(text) ?? [];
  if (!(whole || decimals) || (mark && mark === separator))
    return refuse(t("Write a number, such as 1250 or {decimal}.", { decimal: t.number(12.5, 2) }));

  const digits = whole?.replace(/\D/g, "");
  const plain = `${sign}${digits}${decimals && `.${decimals}`}`;
  const isExact = `${digits}${decimals}`.replace(/^0+|0+$/g, "").length <= EXACT_DIGITS || `${Number(plain)}` === plain;
  return isExact
    ? { text: plain }
    : refuse(t("Write at most {count} digits, such as {decimal}.", { count: EXACT_DIGITS, decimal: 1250.75 }));
}
