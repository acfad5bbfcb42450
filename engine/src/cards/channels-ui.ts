// Reads the elements of CopilotKit's `@copilotkit/channels-ui` by their shape, so the engine does not depend on it.
import type { CardNode, Content } from "./tree.ts";

/** An element as that package's JSX, its components or its `renderToIR` make it. */
export type ChannelElement = {
  type: string | symbol | ((props: Record<string, unknown>) => unknown);
  props: Record<string, unknown>;
};

/** The props that mean the same here. */
const KEPT: Record<string, string[]> = {
  message: [],
  header: [],
  section: [],
  markdown: [],
  context: [],
  divider: [],
  actions: [],
  fields: [],
  field: ["label"],
  image: ["url", "alt"],
  table: ["columns"],
  row: [],
  cell: [],
  chart: ["type", "title", "xAxisTitle", "yAxisTitle", "data"],
  button: ["value", "url", "style"],
  input: ["name", "placeholder", "multiline"],
  select: ["name", "placeholder", "options", "multi"],
};

export function isChannelElement(content: unknown): content is ChannelElement {
  const { type, props } = content as Partial<ChannelElement>;
  return type !== undefined && typeof props === "object" && props !== null;
}

/** One step of the conversion. What it gives, and the children that `build` is given, may hold more such elements. */
export function fromChannelElement(
  { type, props }: ChannelElement,
  build: (type: string, props: object) => CardNode,
): Content {
  const children = props.children as Content;
  if (typeof type === "function") return type(props) as Content;
  if (typeof type === "symbol") return children;
  if (type === "text") return String(props.value ?? "");
  if (type === "carousel" || type === "carouselCard") return build("section", { children });

  const kept = Object.hasOwn(KEPT, type) ? KEPT[type] : undefined;
  if (!kept) {
    throw new TypeError(
      `CopilotKit's <${String(type)}> cannot be drawn here. Use <Image> for a picture, and <Raw> or importCard for Adaptive Card JSON.`,
    );
  }
  // A link ignores its handler there too.
  const handler = ["onClick", "onSelect", "onSubmit", "onReaction"].find((name) => props[name]);
  if (handler && !(type === "button" && props.url)) {
    throw new TypeError(
      `\`${handler}\` is a closure, which cannot survive a restart. Leave it out and read the answer of awaitChoice, or use the <Button> of "#kit" with a named action.`,
    );
  }
  return build(type, { ...Object.fromEntries(kept.map((name) => [name, props[name]])), children });
}
