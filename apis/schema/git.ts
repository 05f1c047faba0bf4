// What git may be given by a manifest: URLs, refs and paths.
import { posix } from "node:path";
import { transportOf } from "../git-names.ts";
import { because, matching, parsedText, text, type Schema } from "./fields.ts";

/** An HTTP URL's user is as often a token as a name. */
const WITH_CREDENTIALS = /^(?:https?:\/\/.*@|\w+:\/\/[^/]*(?::|%3a)[^/]*@)/i;
const REF = /^(?!.*(?:\.\.|\/[./]|\.lock(?:\/|$)|[./]$))\w[\w./+=,#@-]{0,254}$/;

/** Its problems never repeat the URL, which may hold a password. */
export function gitUrl(): Schema<string> {
  return text()
    .refine(
      (url) => !WITH_CREDENTIALS.test(url),
      because(
        "the URL holds credentials, which everyone who reads the Repository would see",
        'Put "username" and "password" in a Secret, and name that as "secret".',
      ),
    )
    .refine(
      (url) => WITH_CREDENTIALS.test(url) || transportOf(url) !== undefined,
      because(
        "this is not the URL of a git repository",
        "Write it like ssh://git@host/infra.git, https://host/infra.git or /srv/git/infra.git.",
      ),
    );
}

export function gitRef(): Schema<string> {
  return matching(REF, "a branch, tag or commit", "Write it out, like main, v1.2 or 4f2a9c1.");
}

/** From the top of the repository, with no `.` or `..` in it. The top itself is `.`. */
export function gitPath(): Schema<string> {
  const remedy = 'Write it out from the top of the repository, with no "..", like sites/shop.';
  return parsedText("a path in the repository", remedy, (given) => {
    const path = posix.normalize(`./${given}`).replace(/\/$/, "");
    return /^\.\.(?:\/|$)|[<>{\p{Cc}]/u.test(path) ? undefined : path;
  });
}
