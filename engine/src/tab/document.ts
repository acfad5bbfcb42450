import { hash } from "node:crypto";
import type { CompiledPage } from "./page.ts";

/** Teams, and the other Microsoft 365 apps that show a personal tab. */
const HOSTS = [
  "teams.microsoft.com",
  "*.teams.microsoft.com",
  "*.cloud.microsoft",
  "outlook.office.com",
  "outlook.office365.com",
  "www.microsoft365.com",
  "www.office.com",
];

const digestOf = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;

/** The whole page in one response, with a policy that lets nothing else run, load or be called. */
export function documentOf({ script, style }: CompiledPage, isLocal: boolean): { html: string; policy: string } {
  const html = `<!doctype html>
<html lang="en" data-sign-in="${isLocal ? "local" : "teams"}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Approvals</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<div id="app"></div>
<script type="module">${script}</script>
</html>`;
  const policy = [
    "default-src 'none'",
    `script-src ${digestOf(script)}`,
    `style-src ${digestOf(style)}`,
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    `frame-ancestors ${isLocal ? "'none'" : HOSTS.map((host) => `https://${host}`).join(" ")}`,
  ].join("; ");
  return { html, policy };
}
