import type { Files } from "../shared/files.ts";
import type { Answers } from "./answers.ts";
import { editJson, editText, lifecyclesIn, MANIFEST, type Manifest } from "./edit.ts";
import { pinEngine } from "./engine.ts";
import type { Lock } from "./lock.ts";
import { DEFAULT_SLUG, resourceNameOf, shortNameOf } from "./names.ts";
import { addCopilot } from "./options/copilot.ts";
import { useAgentsSdk } from "./options/sdk.ts";
import { removeTab } from "./options/tab.ts";
import { readTemplate } from "./template.ts";

/** The project that these answers give. The same answers always give the same files, which `update` relies on. */
export function renderProject(answers: Answers): Files {
  const files = readTemplate();
  setDisplayName(files, answers.name);
  setSlug(files, answers.slug);
  pinEngine(files);
  if (!answers.tab) removeTab(files);
  if (answers.copilot) addCopilot(files);
  if (answers.sdk === "agents") useAgentsSdk(files);
  return files;
}

function setDisplayName(files: Files, name: string): void {
  editJson<Manifest>(files, MANIFEST, (manifest) => {
    const short = shortNameOf(name);
    manifest.name = { short: `${short}\${{APP_NAME_SUFFIX}}`, full: name };
    manifest.description.short = `Ask for approvals and answer them with ${short}`;
    manifest.description.full = `${name}: ${manifest.description.full}`;
  });
  const heading = name.replace(/[\\`*_[\]<>#~$]|&(?=\S)/g, "\\$&");
  editText(files, "README.md", (text) => text.replace(/^# .*/m, () => `# ${heading}`));
}

function setSlug(files: Files, slug: string): void {
  editJson<{ name: string }>(files, "package.json", (manifest) => Object.assign(manifest, { name: slug }));
  editJson<Lock>(files, "package-lock.json", (lock) => {
    lock.name = lock.packages[""].name = slug;
  });
  editText(files, "env/.env.dev", (text) => text.replace(/(?<=^RESOURCE_BASE_NAME=).*/m, resourceNameOf(slug)));
  // As text: a slug needs no escaping, and parsing YAML would be a fifth of the command's time.
  for (const path of lifecyclesIn(files)) editText(files, path, (text) => text.replaceAll(DEFAULT_SLUG, slug));
}
