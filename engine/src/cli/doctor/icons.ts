import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { imageSize } from "image-size";
import { parsed } from "./files.ts";
import { error, type Finding } from "./findings.ts";

const PIXELS = { color: 192, outline: 32 };
/** Where a PNG's header holds its colour type, and the bit of it that means an alpha channel. */
const COLOR_TYPE_OFFSET = 25;
const ALPHA = 4;

export function* checkIcon(root: string, file: string, kind: keyof typeof PIXELS): Generator<Finding> {
  const side = PIXELS[kind];
  const fix = `Supply a PNG of ${side} by ${side} pixels${kind === "outline" ? ", white on transparent" : ""}.`;
  const path = resolve(root, file);
  if (!existsSync(path)) {
    yield error(file, `The ${kind} icon is missing.`, fix);
    return;
  }
  const bytes = readFileSync(path);
  const { type, width, height } = parsed(file, () => imageSize(bytes));
  if (type !== "png" || width !== side || height !== side) {
    yield error(file, `The ${kind} icon is a ${type} of ${width} by ${height} pixels.`, fix);
  } else if (kind === "outline" && !(bytes.readUInt8(COLOR_TYPE_OFFSET) & ALPHA) && !bytes.includes("tRNS")) {
    yield error(file, "The outline icon has no transparency.", fix);
  }
}
