// Events' types, and the globs that match them.
import { matching, type Schema } from "./schema/fields.ts";

export const MAX_EVENT_BYTES = 64 * 1024;

export function eventType(): Schema<string> {
  return matching(
    /^(?=.{1,128}$)[\w.-]+(?:\/[\w.-]+)*$/,
    "an event type",
    "Write it like node/dead, in up to 128 characters.",
  );
}

/** More stars would let one match take long. */
export function eventGlob(): Schema<string> {
  return matching(
    /^(?=.{1,128}$)(?!(?:[^*]*\*+(?!\*)){4})[\w./*?-]+$/,
    "a glob of event types",
    'Write it like "web/down" or "web/*", with up to three stars. A list matches any of several.',
  );
}

/** `*` is any text, slashes too, and `?` any one character. */
export function typeMatcher(globs: readonly string[]): (type: string) => boolean {
  const sourceOf = (glob: string): string =>
    glob.replaceAll(".", "\\.").replaceAll("?", ".").replace(/\*+/g, ".*");
  const pattern = new RegExp(`^(?:${globs.map(sourceOf).join("|")})$`);
  return (type) => pattern.test(type);
}
