// The commands are taken from the pages. Only /tmp is another folder, and runs have other names.
import { expect, test } from "vitest";
import { readPage } from "./markdown.ts";
import { Reader } from "./reader.ts";

const TIMEOUT_MS = 300_000;

/** From a heading to the next. */
function section(path: string, heading: string) {
  const found = readPage(path)
    .split(/^##? (?=[A-Z][^\n]*\n\n)/m)
    .find((part) => part.startsWith(`${heading}\n`));
  if (!found?.includes("```")) throw new Error(`${path} has no commands under "${heading}"`);
  return found;
}

test("the tutorial goes as it says", { timeout: TIMEOUT_MS }, async () => {
  const reader = await Reader.sitDown();
  await reader.follow(readPage("docs/tutorial.md"));
});

test(
  "the README, and the pages that start from dev up, work",
  { timeout: TIMEOUT_MS },
  async () => {
    const reader = await Reader.sitDown();
    await reader.follow(section("docs/functions.md", "Functions"));
    await reader.follow(section("docs/services.md", "Services"));
    await reader.follow(section("docs/zones.md", "Zones and DNS"));
    await reader.follow(section("docs/monitoring.md", "Prometheus"));
    await reader.follow(section("README.md", "A first TaskBook"));
    expect(await reader.type("cat motd-n3 motd-local")).toMatch(/to n3, .*\n.*to local, /);
  },
);
