import type { ImageProps, RawProps } from "../props.ts";
import { type CardNode, checkDepth } from "../tree.ts";
import type { Draft } from "./draft.ts";
import { bytesOf } from "./size.ts";
import { type CardElement, capitalized } from "./types.ts";

const IMAGE_URL = /^(?:https?:\/\/|data:image\/(?:png|jpeg|gif);base64,)/i;

export function image(node: CardNode, draft: Draft): CardElement | undefined {
  const { url, alt, size } = node.props as ImageProps;
  if (!IMAGE_URL.test(url)) {
    throw new Error("An <Image> needs an http(s) address, or a base64 data: URL of a PNG, JPEG or GIF.");
  }
  const element: CardElement = { type: "Image", url, altText: draft.label(alt ?? "") };
  if (size) element.size = capitalized(size);
  return wholeOrNothing(element, draft);
}

export function raw(node: CardNode, draft: Draft): CardElement | undefined {
  const { element } = node.props as RawProps;
  if (typeof element?.type !== "string") throw new Error('<Raw> needs an element, such as { type: "Media", … }.');
  // Shortening never removes a button, so an element that holds one is always kept.
  if (holdsButton(element, 0)) return element;
  return draft.admitBlock() ? wholeOrNothing(element, draft) : undefined;
}

function wholeOrNothing(element: CardElement, draft: Draft): CardElement | undefined {
  if (draft.allowance.admits("embedded", bytesOf(element))) return element;
  draft.omit("block");
  return undefined;
}

/** Also refuses controls, whose answers nothing would check and which would outlive the decision. */
function holdsButton(json: unknown, depth: number): boolean {
  if (typeof json !== "object" || json === null) return false;
  checkDepth(depth);
  const { type, data } = json as { type?: unknown; data?: { msteams?: unknown } };
  const kind = typeof type === "string" ? type : "";
  if (kind.startsWith("Input.") || kind === "Action.Execute" || (kind === "Action.Submit" && !data?.msteams)) {
    throw new Error(`<Raw> cannot hold an ${kind}, as its answer would be lost. Use <Input>, <Select> or <Button>.`);
  }
  const inside = Object.values(json).map((value) => holdsButton(value, depth + 1));
  return kind.startsWith("Action.") || inside.includes(true);
}
