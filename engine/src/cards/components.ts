import type { Json } from "../support/json.ts";
import { type CardNode, type Content, createNode, WHOLE_CARD } from "./tree.ts";

export type Parent = { children?: Content };

export type TextStyle = {
  bold?: boolean;
  italic?: boolean;
  subtle?: boolean;
  monospace?: boolean;
  color?: "accent" | "good" | "warning" | "attention";
};

export type SectionProps = { style?: "emphasis" | "accent" | "good" | "warning" | "attention" };

/** A number is a share of the card's width. */
export type ColumnProps = { width?: "auto" | "stretch" | number };

export type ImageProps = { url: string; alt: string; size?: "small" | "medium" | "large" | "stretch" };

export type TableProps = { columns?: readonly (string | { header: string; align?: "left" | "center" | "right" })[] };

export type ChartProps = {
  type?: "verticalBar" | "horizontalBar" | "line" | "pie" | "donut";
  title?: string;
  xAxisTitle?: string;
  yAxisTitle?: string;
  data: readonly { label: string; value: number }[];
};

export type RawProps = { element: { readonly type: string; readonly [key: string]: Json | undefined } };

/** Where a click goes: an action or dialog. `accepts` is never set; it lets the compiler check the button's value. */
export type ClickTarget<V> = {
  readonly id: string;
  readonly opensDialog?: true;
  readonly accepts?: (value: V) => void;
};

type ValueProp<V> = undefined extends V ? { value?: V } : { value: V };

export type ButtonProps<V = Json | undefined> = {
  style?: "primary" | "danger" | "destructive";
  /** Opens this page instead of calling the bot. */
  url?: string;
  onClick?: ClickTarget<V>;
  /** Marks the button that declines. It works on an unfinished form, and still carries what was typed. */
  rejects?: boolean;
  /** The names of fields that this button cannot do without, such as the reason for a rejection. */
  requires?: readonly string[];
} & NoInfer<ValueProp<V>>;

type FieldProps = {
  /** The key of the answer. */
  name: string;
  /** Defaults to `name`. */
  label?: string;
  required?: boolean;
  placeholder?: string;
};

export type InputProps = FieldProps &
  (
    | {
        type?: "text" | "password";
        value?: string;
        multiline?: boolean;
        maxLength?: number;
        /** A regular expression that the whole answer must match. */
        pattern?: string;
        /** Shown when the answer does not match `pattern`. */
        errorMessage?: string;
        min?: never;
        max?: never;
      }
    | {
        type: "number";
        value?: number;
        min?: number;
        max?: number;
        /** The most digits after the point: 2 for most money, 0 for a count. More are refused, never rounded. */
        decimals?: number;
      }
    | { type: "date" | "time"; value?: string; min?: string; max?: string }
    | { type: "toggle"; value?: boolean }
  );

type OneOrMany = { multi?: false; value?: string } | { multi: true; value?: readonly string[] };

export type SelectProps = FieldProps &
  OneOrMany & {
    options: readonly (string | { label: string; value: string })[];
    /** Keeps the options in the bot, which finds them as the person types. For more than fit on a card. */
    search?: boolean;
    /** Shows every option at once, in place of a drop-down list. */
    expanded?: boolean;
  };

export type PeoplePickerProps = FieldProps & OneOrMany;

const component =
  <Props extends object>(type: string) =>
  (props: Props): CardNode =>
    createNode(type, props);

/** The root of a message. */
export const Message = component<Parent>("message");
/** A heading. */
export const Header = component<Parent>("header");
/** A group of content, on a tinted background if it has a `style`. */
export const Section = component<Parent & SectionProps>("section");
/** Literal text: a paragraph, or a styled part of the text around it. */
export const Text = component<Parent & TextStyle>("text");
/** Text that Teams parses as Markdown. Wrap what a user typed in a `<Text>` inside it to keep that literal. */
export const Markdown = component<Parent>("markdown");
/** Small print. */
export const Context = component<Parent>("context");
/** A line above whatever follows. */
export const Divider = component<Record<never, never>>("divider");
/** A picture from an http(s) address, or a PNG, JPEG or GIF `data:` URL. */
export const Image = component<ImageProps>("image");
/** A list of `<Field>`s. */
export const Fields = component<Parent>("fields");
/** A value beside its label. */
export const Field = component<Parent & { label: string }>("field");
/** A table of `<Row>`s, with a header row if it has `columns`. */
export const Table = component<Parent & TableProps>("table");
/** A row of `<Cell>`s. */
export const Row = component<Parent>("row");
/** One cell of literal text. */
export const Cell = component<Parent>("cell");
/** A chart, which only Teams draws. Other hosts show its figures as text. */
export const Chart = component<ChartProps>("chart");
/** `<Column>`s side by side. */
export const Columns = component<Parent>("columns");
/** One column of `<Columns>`. */
export const Column = component<Parent & ColumnProps>("column");
/** A group of `<Button>`s. Buttons appear at the foot of the card, wherever they are written. */
export const Actions = component<Parent>("actions");
/** A text, number, date (`YYYY-MM-DD`) or toggle field. */
export const Input = component<InputProps>("input");
/** A choice of one option, or of several with `multi`. */
export const Select = component<SelectProps>("select");
/** Any other Adaptive Card element, sent as written: its text is not made literal. It cannot hold inputs. */
export function Raw(props: RawProps): CardNode {
  if (props.element?.type === "AdaptiveCard") throw new TypeError(`<Raw> takes one element. ${WHOLE_CARD}`);
  return createNode("raw", props as object);
}

export const PeoplePicker = (props: PeoplePickerProps): CardNode =>
  createNode("input", { ...props, type: "people" } as object);

/** A button that answers a choice, runs the named action in `onClick`, or opens `url`. */
export function Button<V = Json | undefined>(props: Parent & ButtonProps<V>): CardNode {
  const node = createNode("button", props);
  if (props.onClick === undefined) return node;
  const id = props.onClick?.id;
  if (typeof id !== "string" || id === "") {
    throw new TypeError(
      "<Button onClick> takes a named action, because a closure cannot survive a restart. " +
        "Define an action and pass that, with the details in `value`.",
    );
  }
  node.props.onClick = props.onClick.opensDialog ? { id, opensDialog: true } : { id };
  return node;
}
