// What the dashboard costs a browser with 1,000 nodes, as the processor time of the page's thread.
import { setTimeout } from "node:timers/promises";
import { LargeFleet, NODES, RUN_PATH, STEPS } from "../dashboard/large-fleet.ts";
import { launchChromium } from "../support/chromium.ts";
import { median } from "./measure.ts";

const ROUNDS = 15;
/** Longer than the page gathers changes for. */
const SETTLE_MS = 150;

export async function measureDashboard() {
  const fleet = new LargeFleet();
  const urlOf = await fleet.start();
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
    const busyMs = async () => {
      const { metrics } = await devTools.send("Performance.getMetrics");
      return metrics.find(({ name }) => name === "TaskDuration")!.value * 1000;
    };
    const drawn = () =>
      page.evaluate("new Promise((it) => requestAnimationFrame(() => setTimeout(it)))");
    const measure = async (what: string, act: (round: number) => unknown, settleMs = 0) => {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        const before = await busyMs();
        await act(round);
        await setTimeout(settleMs);
        await drawn();
        times.push((await busyMs()) - before);
      }
      console.log(`| ${what} | ${median(times).toFixed(0)} ms |`);
    };

    console.log(`\n| The dashboard, with ${NODES.length} nodes | Time |\n| --- | --- |`);
    await page.goto(urlOf("/ui/search"));
    await measure("Nodes: opening the view, and leaving it", async () => {
      await page.click("nav >> text=Nodes");
      await page.waitForFunction(() => document.querySelector(".tile") !== null);
      await drawn();
      await page.evaluate("history.back()");
    });
    await page.click("nav >> text=Nodes");
    await page.waitForFunction(() => document.querySelector(".tile") !== null);
    for (let zone = 0; zone < 5; zone++) await page.click(".zone .button");
    await measure(
      "Nodes, with all on show: one dies",
      (round) => fleet.setHealth(NODES[round * 50]!, "dead"),
      SETTLE_MS,
    );
    await measure("Nodes, with all on show: an arrow key", (round) =>
      page.keyboard.press(round ? "ArrowDown" : "j"),
    );

    await page.goto(urlOf(RUN_PATH));
    await page.focus("[role=grid]");
    const batch = Math.ceil(NODES.length / ROUNDS);
    const finish = (round: number) => fleet.finish(NODES.slice(round * batch, (round + 1) * batch));
    await measure(`A run of ${STEPS} steps: ${batch} nodes end`, finish, SETTLE_MS);
    await measure("The run's grid: an arrow key", () => page.keyboard.press("ArrowDown"));
    await measure("The run's grid: a page down", () => page.keyboard.press("PageDown"));
  } finally {
    await browser.close();
    fleet.stop();
  }
}
