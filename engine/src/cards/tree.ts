import { type ChannelElement, fromChannelElement, isChannelElement } from "./channels-ui.ts";

/**
 * A piece of a message. It is plain data, so it can be stored as JSON and rendered later.
 *
 * @example
 * const node: CardNode = { type: "text", props: { bold: true }, children: ["Done"] };
 */
export type CardNode = { type: string; props: Record<string, unknown>; children: (CardNode | string)[] };

/**
 * Anything that can be posted. Booleans, `null` and `undefined` show nothing, so `{ready && <Text />}` works.
 *
 * @example
 * const reply: Content = [<Header>Done</Header>, isLate && <Text>Sorry for the wait.</Text>];
 */
export type Content = CardNode | ChannelElement | string | number | boolean | null | undefined | readonly Content[];

/** Levels of components, arrays or raw JSON inside one another. */
export const DEEPEST_NESTING = 32;

const COMPONENT_DEPTH = 0.25;

export const WHOLE_CARD = "To use a whole Adaptive Card, make a component of it with `await importCard(json)`.";

/** The nodes that may hold others. Whatever is inside a node of an unknown type is skipped along with it. */
const PARENTS: ReadonlySet<string> = new Set(
  "message section actions columns column header text markdown context fields field table row cell".split(" "),
);

/**
 * Whether a node may hold others.
 *
 * @example
 * isParent(<Divider />); // false
 */
export const isParent = (node: CardNode): boolean => PARENTS.has(node.type);

/** Builds a node. Props that are `undefined` are left out, as JSON would leave them out. */
export function createNode(type: string, allProps: { children?: Content }, depth = 0): CardNode {
  const props: CardNode["props"] = {};
  for (const name in allProps) {
    const value = allProps[name as keyof typeof allProps];
    if (name !== "children" && value !== undefined) props[name] = value;
  }
  return { type, props, children: flatten(allProps.children, [], depth) };
}

/**
 * Normalises content to one root node, of type `message`.
 *
 * @example
 * toTree("Done"); // { type: "message", props: {}, children: ["Done"] }
 */
export function toTree(content: Content): CardNode {
  const children = flatten(content, [], 0);
  const first = children[0];
  const isRoot = children.length === 1 && typeof first === "object" && first.type === "message";
  const root = isRoot ? first : { type: "message", props: {}, children };
  checkNesting(root, 0);
  return root;
}

/**
 * The nodes below `parent` that match, in document order.
 *
 * @example
 * findAll(tree, (node) => node.type === "image");
 */
export function findAll(parent: CardNode, matches: (node: CardNode) => boolean, found: CardNode[] = []): CardNode[] {
  for (const child of parent.children) {
    if (typeof child === "string") continue;
    if (matches(child)) found.push(child);
    else if (isParent(child)) findAll(child, matches, found);
  }
  return found;
}

/** A copy of the tree with each leaf replaced, in document order, or removed where `replace` gives `undefined`. */
export function mapLeaves(parent: CardNode, replace: (leaf: CardNode) => CardNode | undefined): CardNode {
  const children: CardNode["children"] = [];
  for (const child of parent.children) {
    const mapped = typeof child === "string" ? child : isParent(child) ? mapLeaves(child, replace) : replace(child);
    if (mapped !== undefined) children.push(mapped);
  }
  return { type: parent.type, props: parent.props, children };
}

/**
 * Throws once a walk through a message has gone too deep.
 *
 * @example
 * checkDepth(33); // throws
 */
export function checkDepth(depth: number): void {
  if (depth > DEEPEST_NESTING)
    throw new Error(`A message is nested more than ${DEEPEST_NESTING} levels deep. Flatten it.`);
}

function checkNesting(node: CardNode, depth: number): void {
  checkDepth(depth);
  for (const child of node.children) if (typeof child !== "string") checkNesting(child, depth + 1);
}

function flatten(content: Content, into: CardNode["children"], depth: number): CardNode["children"] {
  checkDepth(depth);
  if (content === null || content === undefined || content === "" || typeof content === "boolean") return into;
  if (typeof content === "string" || typeof content === "number") {
    // Joined, so that syntax split over two strings is still seen whole when it is made literal.
    const last = into.at(-1);
    if (typeof last === "string") into[into.length - 1] = last + content;
    else into.push(String(content));
  } else if (Array.isArray(content)) {
    for (const item of content) flatten(item, into, depth + 1);
  } else if (!isNode(content)) {
    if (isChannelElement(content)) {
      const converted = fromChannelElement(content, (type, props) => createNode(type, props, depth + 1));
      // A component is not a level of the card, but one that calls itself for ever must still be stopped.
      return flatten(converted, into, depth + COMPONENT_DEPTH);
    }
    if ("raw" in content || ("type" in content && content.type === "AdaptiveCard")) {
      throw new TypeError(`A message cannot show a card's JSON as it is. ${WHOLE_CARD}`);
    }
    const kind = Object.prototype.toString.call(content).slice("[object ".length, -1);
    throw new TypeError(`A message cannot show a value of type ${kind}. Await it or turn it into text first.`);
  } else if (content.type === "fragment") {
    flatten(content.children, into, depth + 1);
  } else {
    into.push(content);
  }
  return into;
}

export function isNode(content: Content): content is CardNode {
  const { type, props, children } = (content ?? {}) as Partial<CardNode>;
  return typeof type === "string" && typeof props === "object" && Array.isArray(children);
}
