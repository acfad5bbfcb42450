import type { Turn } from "../handlers/context.ts";
import type { ConnectedKernel } from "../kernel.ts";
import { quote } from "../quote.ts";
import { type FileContent, FileError, type FileLink } from "../transport.ts";

export const FILE_LIMITS = { count: 5, bytes: 10 * 1024 * 1024, seconds: 30, messagesAtOnce: 32 };

let messagesFetching = 0;

/** Fetches a message's files now, since their URLs soon expire. Each that cannot be read is reported by name. */
export async function fetchFiles(
  kernel: ConnectedKernel,
  { thread }: Turn,
  links: readonly FileLink[],
): Promise<FileContent[]> {
  const limits = { bytes: FILE_LIMITS.bytes, signal: AbortSignal.timeout(FILE_LIMITS.seconds * 1000) };
  const isBusy = ++messagesFetching > FILE_LIMITS.messagesAtOnce;
  const results = await Promise.allSettled(
    links.map(async (link, index) => {
      if (index >= FILE_LIMITS.count) throw new FileError(`I take at most ${FILE_LIMITS.count} files in one message`);
      if (isBusy) throw new FileError("I am busy with other files, so please send it again");
      return kernel.transport.download(thread.conversation, link, limits);
    }),
  );
  messagesFetching--;

  const problems = results.flatMap((result, index) => {
    if (result.status === "fulfilled") return [];
    const reason = result.reason instanceof FileError ? result.reason.message : "it could not be fetched";
    return `I could not read ${quote(links[index]?.name ?? "")}: ${reason}.`;
  });
  if (problems.length > 0) await thread.post(problems.join("\n"));
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}
