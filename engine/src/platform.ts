// What a project's renderer and adapter are written with.
export type { DialogReply } from "./approvals/dialog-reply.tsx";
export type { Adapter, AuthenticationOverrides, Receiver, Reply } from "./bot/platform.ts";
export { isButton, isSubmitButton } from "./cards/buttons.ts";
export type {
  ButtonProps,
  ChartProps,
  ColumnProps,
  ImageProps,
  RawProps,
  SectionProps,
  TextStyle,
} from "./cards/components.ts";
export { checkNames, type FieldSpec, type FieldValue, isField, specOf, wireIdOf, wireValueOf } from "./cards/fields.ts";
export { inert, isSafeLink, markdownOf, splitMacros } from "./cards/literal.ts";
export type { AdaptiveCard, CardElement, OutboundMessage, Renderer, RenderOptions } from "./cards/renderer.ts";
export {
  blocksOf,
  cellsOf,
  columnsOf,
  plainTextOf,
  pointsAsText,
  rowsOf,
  type Span,
  spansOf,
  textOf,
} from "./cards/text.ts";
export { type CardNode, type Content, checkDepth, findAll, isParent, toTree } from "./cards/tree.ts";
export { accepts, isRequiredBy } from "./cards/validation.ts";
export { DeliveryError, type FileContent, FileError, type FileLink, type Transport } from "./kernel/transport.ts";
export { because, type Words, wordsFor } from "./languages/index.ts";
export type { Activity, Events, Incoming, Mention, Quote, Written } from "./messaging/activities.ts";
export { containerOf, homeOf, linkToMessage } from "./people/address.ts";
export { type Conversation, externalId, type Member, type Person } from "./people/person.ts";
export type { Credentials, Settings } from "./settings/index.ts";
export { isLoopbackUrl, readBody } from "./support/http.ts";
export { digestOf } from "./support/ids.ts";
export type { Json } from "./support/json.ts";
export { clip } from "./support/text.ts";
export { within } from "./support/time.ts";
