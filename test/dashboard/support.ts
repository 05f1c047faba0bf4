import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/chromium.ts";

/** Chromium itself logs each answer that is no success, and each broken connection. */
export const FAILED_REQUESTS = /^Failed to load resource/;

interface Options {
  /** Messages on the console that are no failure of the test. */
  expected?: RegExp;
  /** Instead of the file's one page, which is quicker, one in a profile of its own. */
  profile?: BrowserContextOptions;
}

/** One Chromium for a file. What it returns opens a URL, and fails the test if the page complains. */
export function useChromium() {
  let browser: Browser;
  let shared: Page | undefined;
  // An afterAll would throw if there is no Chromium, and keep the file's cluster from being stopped.
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });
  const newPage = async (options?: BrowserContextOptions) => {
    const context = await browser.newContext({ reducedMotion: "reduce", ...options });
    return context.newPage();
  };

  return async (url: string, { expected, profile }: Options = {}) => {
    const page = profile ? await newPage(profile) : (shared ??= await newPage());
    const context = page.context();
    const complaints: string[] = [];
    // A breach of the content security policy is an error on the console.
    context.on("console", (message) => {
      if (!expected?.test(message.text())) complaints.push(message.text());
    });
    context.on("weberror", (error) => complaints.push(`${error.error().stack}`));
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) complaints.push(request.url());
    });
    onTestFinished(async () => {
      for (const event of ["console", "weberror", "request"]) context.removeAllListeners(event);
      if (profile) await context.close();
      else {
        await page.evaluate("localStorage.clear(); sessionStorage.clear()");
        await page.goto("about:blank");
      }
      expect(complaints).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** The text of each match, with its white space evened out, for `expect.poll`. */
export function texts(locator: Locator) {
  return expect.poll(async () =>
    (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim()),
  );
}

export function labels(locator: Locator) {
  return expect.poll(() => locator.evaluateAll((all) => all.map((it) => it.ariaLabel)));
}

export function row(page: Page, text: string) {
  return texts(page.getByRole("row").filter({ hasText: text }));
}

export function title(page: Page) {
  return texts(page.getByRole("heading", { level: 1 }));
}

export async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}
