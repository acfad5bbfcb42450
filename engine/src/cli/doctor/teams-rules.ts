import { error, type Finding, warning } from "./findings.ts";
import type { Manifest } from "./manifest.ts";

/** What Teams demands of a manifest beyond its schema. */
export function* checkTeamsRules(file: string, manifest: Manifest): Generator<Finding> {
  const { bots = [], staticTabs = [], validDomains = [], webApplicationInfo, developer } = manifest;

  if (Number(manifest.manifestVersion.split(".")[1]) >= 25) {
    if (bots.some((bot) => bot.scopes.includes("team")) && !manifest.supportsChannelFeatures) {
      const fix = 'Add "supportsChannelFeatures": "tier1".';
      yield error(file, "Teams rejects the team scope without supportsChannelFeatures.", fix);
    }
    if (manifest.supportedChannelTypes) {
      yield error(file, "Teams rejects supportedChannelTypes from version 1.25.", "Remove it.");
    }
  }

  for (const bot of bots) {
    for (const scope of bot.commandLists?.flatMap((list) => list.scopes) ?? []) {
      if (bot.scopes.includes(scope)) continue;
      yield error(file, `A command list names the scope ${scope}, which the bot lacks.`, "Make the two lists agree.");
    }
  }

  for (const domain of validDomains.filter((entry) => entry.includes("/"))) {
    yield error(file, `validDomains holds ${domain}, which is not a host name.`, "Leave out https:// and any path.");
  }

  for (const { contentUrl } of staticTabs) {
    if (!contentUrl) continue;
    const url = URL.parse(contentUrl);
    if (url?.protocol !== "https:") {
      yield error(file, `Teams cannot load the tab at ${contentUrl}.`, "Use an https:// address.");
      continue;
    }
    if (!validDomains.some((domain) => covers(domain.toLowerCase(), url.host))) {
      yield error(file, "The tab's host is not in validDomains.", "Add it there.");
    }
    if (webApplicationInfo && URL.parse(webApplicationInfo.resource ?? "")?.host.toLowerCase() !== url.host) {
      const fix = "Use the tab's host in webApplicationInfo.resource and in aad.manifest.json.";
      yield error(file, "Single sign-on fails when its resource names another host than the tab's.", fix);
    }
  }

  const links = (["websiteUrl", "privacyUrl", "termsOfUseUrl"] as const).filter((key) =>
    /(^|\.)example\.(com|org|net)$/.test(URL.parse(developer[key])?.hostname ?? ""),
  );
  if (links.length > 0) {
    const fix = "Before you publish, link to your organisation's own pages: your admin and every user can see them.";
    yield warning(file, `These developer links are placeholders: ${links.join(", ")}.`, fix);
  }
}

const covers = (domain: string, host: string) =>
  domain.startsWith("*.") ? host.endsWith(domain.slice(1)) : host === domain;
