import type { FileLink } from "copilotkit-teams-engine/platform";
import * as z from "zod";

const TEAMS_FILE = "application/vnd.microsoft.teams.file.download.info";
/** Teams repeats a message's text as HTML, and cards and link previews are no files either. */
const NOT_A_FILE = /^application\/vnd\.microsoft\./;

const attachment = z.object({
  contentType: z.string(),
  name: z.string().nullish(),
  contentUrl: z.string().nullish(),
  content: z.object({ downloadUrl: z.string() }).optional().catch(undefined),
});

export function linksIn(attachments: unknown[] = []): FileLink[] {
  return attachments.flatMap((given) => {
    const { contentType = "", name, contentUrl, content } = attachment.safeParse(given).data ?? {};
    // Its contentUrl is a SharePoint page that needs a person's sign-in.
    if (contentType === TEAMS_FILE) return { name: name || "file", url: content?.downloadUrl ?? "" };
    if (!contentUrl || NOT_A_FILE.test(contentType)) return [];
    const kind = contentType.startsWith("image/") ? "image" : "file";
    return {
      name: name || kind,
      url: contentUrl,
      contentType: /^[\w.+-]+\/[\w.+-]+$/.test(contentType) ? contentType : undefined,
    };
  });
}
