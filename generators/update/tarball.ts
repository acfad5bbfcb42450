import { listSync } from "tar";

/** A package's files, by their paths under `package/`. Empty if the bytes are no tarball. */
export function unpack(tarball: Buffer): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  try {
    listSync({
      input: tarball,
      strict: true,
      onEntry(entry) {
        if (entry.type === "File") files.set(entry.path.replace(/^(\.\/)?[^/]+\//, ""), Buffer.from(entry.bytes()));
      },
    });
    return files;
  } catch {
    return new Map();
  }
}
