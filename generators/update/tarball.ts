import { gunzipSync } from "node:zlib";
import { Parser } from "tar";

/** A package's files, by their paths under `package/`. Empty if the bytes are no tarball. */
export function unpack(tarball: Buffer): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  const parser = new Parser({
    strict: true,
    filter: (_, entry) => "type" in entry && entry.type === "File",
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entry.on("end", () => files.set(entry.path.replace(/^(\.\/)?[^/]+\//, ""), Buffer.concat(chunks)));
      entry.on("data", (chunk) => chunks.push(chunk));
    },
  });
  let isDamaged = false;
  parser.on("error", () => {
    isDamaged = true;
  });
  try {
    parser.end(gunzipSync(tarball));
  } catch {
    isDamaged = true;
  }
  return isDamaged ? new Map() : files;
}
