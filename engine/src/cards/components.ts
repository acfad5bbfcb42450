import type { Json } from "../support/json.ts";
import { type CardNode, type Content, createNode, WHOLE_CARD } from "./tree.ts";

/**
 * The props of a component that holds others.
 *
 * @example
 * const Box = ({ children }: Parent) => <Section style="emphasis">{children}</Section>;
 */
export type Parent = { children?: Content };

/**
 * How a `<Text>` looks.
 *
 * @example
 * const alarm: TextStyle = { bold: true, color: "attention" };
 */
export type TextStyle = {
  bold?: boolean;
  italic?: boolean;
  subtle?: boolean;
  monospace?: boolean;
  color?: "accent" | "good" | "warning" | "attention";
};

/**
 * The props of `<Section>`.
 *
 * @example
 * const tint: SectionProps["style"] = isLate ? "warning" : undefined;
 */
export type SectionProps = { style?: "emphasis" | "accent" | "good" | "warning" | "attention" };

/**
 * A number is a share of the card's width.
 *
 * @example
 * const twice: ColumnProps = { width: 2 };
 */
export type ColumnProps = { width?: "auto" | "stretch" | number };

/**
 * The props of `<Image>`.
 *
 * @example
 * const logo: ImageProps = { url: "https://example.com/logo.png", alt: "Logo", size: "small" };
 */
export type ImageProps = { url: string; alt: string; size?: "small" | "medium" | "large" | "stretch" };

/**
 * The props of `<Table>`.
 *
 * @example
 * const columns: TableProps["columns"] = ["Item", { header: "Price", align: "right" }];
 */
export type TableProps = { columns?: readonly (string | { header: string; align?: "left" | "center" | "right" })[] };

/**
 * The props of `<Chart>`.
 *
 * @example
 * const data: ChartProps["data"] = [{ label: "Monday", value: 3 }];
 */
export type ChartProps = {
  type?: "verticalBar" | "horizontalBar" | "line" | "pie" | "donut";
  title?: string;
  xAxisTitle?: string;
  yAxisTitle?: string;
  data: readonly { label: string; value: number }[];
};

/**
 * The props of `<Raw>`.
 *
 * @example
 * const badge: RawProps["element"] = { type: "Badge", text: "New" };
 */
export type RawProps = { element: { readonly type: string; readonly [key: string]: Json | undefined } };

/**
 * Where a click goes: an action or dialog. `accepts` is never set; it lets the compiler check the button's value.
 *
 * @example
 * const Up = ({ vote }: { vote: ClickTarget<"up"> }) => <Button onClick={vote} value="up">Up</Button>;
 */
export type ClickTarget<V> = {
  readonly id: string;
  readonly opensDialog?: true;
  readonly accepts?: (value: V) => void;
};

type ValueProp<V> = undefined extends V ? { value?: V } : { value: V };

/**
 * The props of `<Button>`.
 *
 * @example
 * const reject: ButtonProps = { value: "no", rejects: true, requires: ["reason"] };
 */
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

/**
 * The props of `<Input>`, which depend on its `type`.
 *
 * @example
 * const amount: InputProps = { name: "amount", type: "number", decimals: 2, min: 0 };
 */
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

/**
 * The props of `<Select>`.
 *
 * @example
 * const region: SelectProps = { name: "region", options: ["EU", "US"] };
 */
export type SelectProps = FieldProps &
  OneOrMany & {
    options: readonly (string | { label: string; value: string })[];
    /** Keeps the options in the bot, which finds them as the person types. For more than fit on a card. */
    search?: boolean;
    /** Shows every option at once, in place of a drop-down list. */
    expanded?: boolean;
  };

/**
 * The props of `<PeoplePicker>`.
 *
 * @example
 * const reviewers: PeoplePickerProps = { name: "reviewers", multi: true };
 */
export type PeoplePickerProps = FieldProps & OneOrMany;

const component =
  <Props extends object>(type: string) =>
  (props: Props): CardNode =>
    createNode(type, props);

/**
 * The root of a message.
 *
 * @example
 * <Message><Header>Deployed</Header><Text>Version 7 is live.</Text></Message>
 */
export const Message = component<Parent>("message");

/**
 * A heading.
 *
 * @example
 * <Header>Release {version}?</Header>
 */
export const Header = component<Parent>("header");

/**
 * A group of content, on a tinted background if it has a `style`.
 *
 * @example
 * <Section style="warning">This cannot be undone.</Section>
 */
export const Section = component<Parent & SectionProps>("section");

/**
 * Literal text: a paragraph, or a styled part of the text around it.
 *
 * @example
 * <Text>Asked by <Text bold>{name}</Text></Text>
 */
export const Text = component<Parent & TextStyle>("text");

/**
 * Text that Teams parses as Markdown. Wrap what a user typed in a `<Text>` inside it to keep that literal.
 *
 * @example
 * <Markdown>**From:** <Text>{name}</Text></Markdown>
 */
export const Markdown = component<Parent>("markdown");

/**
 * Small print.
 *
 * @example
 * <Context>Prices include tax.</Context>
 */
export const Context = component<Parent>("context");

/**
 * A line above whatever follows.
 *
 * @example
 * <Message><Text>Order</Text><Divider /><Text>Delivery</Text></Message>
 */
export const Divider = component<Record<never, never>>("divider");

/**
 * A picture from an http(s) address, or a PNG, JPEG or GIF `data:` URL.
 *
 * @example
 * <Image url="https://example.com/receipt.png" alt="The receipt" />
 */
export const Image = component<ImageProps>("image");

/**
 * A list of `<Field>`s.
 *
 * @example
 * <Fields><Field label="Target">Production</Field></Fields>
 */
export const Fields = component<Parent>("fields");

/**
 * A value beside its label.
 *
 * @example
 * <Field label="Amount">{amount} EUR</Field>
 */
export const Field = component<Parent & { label: string }>("field");

/**
 * A table of `<Row>`s, with a header row if it has `columns`.
 *
 * @example
 * <Table columns={["Service"]}>{names.map((name) => <Row><Cell>{name}</Cell></Row>)}</Table>
 */
export const Table = component<Parent & TableProps>("table");

/**
 * A row of `<Cell>`s.
 *
 * @example
 * <Row><Cell>Checkout</Cell><Cell>3</Cell></Row>
 */
export const Row = component<Parent>("row");

/**
 * One cell of literal text.
 *
 * @example
 * <Cell><Text bold>Total</Text></Cell>
 */
export const Cell = component<Parent>("cell");

/**
 * A chart, which only Teams draws. Other hosts show its figures as text.
 *
 * @example
 * <Chart type="line" title="Deployments" data={[{ label: "Monday", value: 3 }]} />
 */
export const Chart = component<ChartProps>("chart");

/**
 * `<Column>`s side by side.
 *
 * @example
 * <Columns><Column>Before</Column><Column>After</Column></Columns>
 */
export const Columns = component<Parent>("columns");

/**
 * One column of `<Columns>`.
 *
 * @example
 * <Column width="auto"><Image url={photo} alt="" size="small" /></Column>
 */
export const Column = component<Parent & ColumnProps>("column");

/**
 * A group of `<Button>`s. Buttons appear at the foot of the card, wherever they are written.
 *
 * @example
 * <Actions><Button value="yes">Approve</Button><Button value="no" rejects>Reject</Button></Actions>
 */
export const Actions = component<Parent>("actions");

/**
 * A field for text, a password, a number, a date (`YYYY-MM-DD`), a time (`HH:MM`) or a tick.
 *
 * @example
 * <Input name="amount" label="Amount (EUR)" type="number" decimals={2} min={0} required />
 */
export const Input = component<InputProps>("input");

/**
 * A choice of one option, or of several with `multi`.
 *
 * @example
 * <Select name="site" label="Site" options={sites} search />
 */
export const Select = component<SelectProps>("select");

/**
 * Any other Adaptive Card element, sent as written: its text is not made literal. It cannot hold inputs.
 * For a whole card, use `importCard`.
 *
 * @example
 * <Raw element={{ type: "Badge", text: "New" }} />
 */
export function Raw(props: RawProps): CardNode {
  if (props.element?.type === "AdaptiveCard") throw new TypeError(`<Raw> takes one element. ${WHOLE_CARD}`);
  return createNode("raw", props as object);
}

/**
 * Picks people from the organisation's directory. The answer is an Entra object id, or a list with `multi`.
 *
 * @example
 * <PeoplePicker name="owner" label="New owner" required />
 */
export const PeoplePicker = (props: PeoplePickerProps): CardNode =>
  createNode("input", { ...props, type: "people" } as object);

/**
 * A button that answers a request, runs the named action in `onClick`, or opens `url`.
 *
 * @example
 * <Button value="no" style="danger" rejects requires={["reason"]}>Reject</Button>
 */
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
