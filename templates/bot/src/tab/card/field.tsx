/** @jsxImportSource preact */
import { type CardNode, specOf } from "../../kit/tab/shared.ts";

/** The prefix keeps a field's name from hiding a property of the form. */
export const nameInForm = (name: string) => `field:${name}`;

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

  const typed = { name, required, placeholder, defaultValue: String(value ?? "") };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: each branch is a control
    <label class="field">
      {title}
      {kind === "select" ? (
        <select name={name} required={required}>
          <option value="">{placeholder ?? "Choose…"}</option>
          {options.map((option) => (
            <option value={option.value} selected={option.value === value}>
              {option.label}
            </option>
          ))}
        </select>
      ) : multiline ? (
        <textarea {...typed} maxLength={maxLength} rows={3} dir="auto" />
      ) : (
        <input {...typed} type={kind as "text"} min={min} max={max} maxLength={maxLength} step="any" />
      )}
    </label>
  );
}
