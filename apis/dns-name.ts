import { parsedText, type Schema } from "./schema/fields.ts";

const LABEL = "[a-z\\d](?:[a-z\\d-]{0,61}[a-z\\d])?";
/** It leaves room for the names that are served beneath it, and its last label is no number. */
const NAME = new RegExp(`^(?=.{1,180}$)(?:${LABEL}\\.)*(?!\\d+$)${LABEL}$`);

/** In one spelling: lower case, and without a dot at the end. */
export function dnsName(): Schema<string> {
  const remedy = "Write it like shop.example.com, in ASCII, with no scheme, port or star.";
  return parsedText("a DNS name", remedy, (written) => {
    const name = written.toLowerCase().replace(/\.$/, "");
    return NAME.test(name) ? name : undefined;
  });
}

/** Whether it is that name, or one beneath it. */
export function isWithin(apex: string, name: string): boolean {
  return name === apex || name.endsWith(`.${apex}`);
}
