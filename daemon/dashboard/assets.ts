// The dashboard's files. They are read once, so that an upgrade in place cannot mix two versions.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { digestOf } from "../../apis/digest.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { dashboardFolder } from "../installation.ts";

const PAGE = "index.html";
const TYPES = {
  [PAGE]: "text/html; charset=utf-8",
  "app.js": "text/javascript; charset=utf-8",
  "style.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "cache-control": "no-cache",
  vary: "accept-encoding",
};

interface Asset {
  type: string;
  etag: string;
  plain: Buffer;
  gzipped: Buffer;
}

export class Assets {
  private files: Map<string, Asset> | undefined;

  /** Any name but those of its files gets the page, which knows its own routes. */
  respond(name: string, asked: Headers): Response {
    this.files ??= new Map(Object.entries(TYPES).map(([it, type]) => [it, read(it, type)]));
    const { type, etag, plain, gzipped } = (this.files.get(name) ?? this.files.get(PAGE)) as Asset;
    const headers = { ...HEADERS, etag, "content-type": type };
    if (asked.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
    return /\bgzip\b/.test(asked.get("accept-encoding") ?? "")
      ? new Response(gzipped, { headers: { ...headers, "content-encoding": "gzip" } })
      : new Response(plain, { headers });
  }
}

function read(name: string, type: string): Asset {
  try {
    const plain = readFileSync(join(dashboardFolder(), name));
    return { type, etag: `W/"${digestOf(plain).slice(0, 16)}"`, plain, gzipped: gzipSync(plain) };
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: `this peer cannot read its dashboard: ${messageOf(cause)}`,
      remedy: "Install tend on it again.",
      cause,
    });
  }
}
