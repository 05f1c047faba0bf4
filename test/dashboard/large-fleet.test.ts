import { afterAll, expect, test } from "vitest";
import { LargeFleet, NODES, RUN_PATH } from "./large-fleet.ts";
import { labels, press, texts, useChromium } from "./support.ts";

const openPage = useChromium();
const fleet = new LargeFleet();
const urlOf = await fleet.start();
afterAll(() => fleet.stop());

test("among 1,000 nodes, one that dies comes first in its Zone", async () => {
  const page = await openPage(urlOf("/ui/nodes"));
  const zone = page.getByRole("region", { name: "zone-4" });
  await zone.getByRole("button", { name: "Show 168 more" }).click();
  await expect.poll(() => zone.locator(".tile").count()).toBe(200);
  fleet.setHealth("host-996", "dead");
  await labels(page.locator(".tile").first()).toEqual(["host-996: dead"]);
  await page.locator(".choices button", { hasText: "dead" }).click();
  await labels(page.locator(".tile")).toEqual(["host-996: dead"]);
});

test("a grid of 100,000 cells draws only those in view, and the keyboard reaches all", async () => {
  const page = await openPage(urlOf(RUN_PATH));
  const grid = page.getByRole("grid");
  await grid.focus();
  fleet.finish(NODES);
  fleet.finish(["host-500"], 3);
  await labels(page.getByRole("rowheader").first()).toEqual(["host-500: failed"]);
  expect(await grid.getAttribute("aria-colcount")).toBe("101");
  expect(await page.locator("[role=gridcell]").count()).toBeLessThan(1500);

  await press(page, "End", "Control+ArrowRight", "Enter");
  await texts(page.locator(".step h3")).toEqual(["file /etc/app/host-1000/part-100.conf"]);
  await labels(page.locator("#cursor")).toEqual([expect.stringContaining("part-100.conf")]);
});
