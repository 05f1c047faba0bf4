import { spawn } from "node:child_process";

/** An opener that has not failed by then is the browser itself, or waits for it. */
const OPENER_PATIENCE_MS = 1500;

/** Says whether there was a browser to open it in. */
export function openInBrowser(url: string): Promise<boolean> {
  const opener = openerHere();
  if (opener === undefined) return Promise.resolve(false);
  return new Promise((resolve) => {
    const child = spawn(opener, [url], { stdio: "ignore", detached: true });
    const timer = setTimeout(resolve, OPENER_PATIENCE_MS, true);
    const settle = (isOpen: boolean): void => {
      clearTimeout(timer);
      resolve(isOpen);
    };
    child.on("error", () => settle(false)).on("exit", (status) => settle(status === 0));
    child.unref();
  });
}

/** Without a display, xdg-open would start a text browser, which would be of no use. */
function openerHere(): string | undefined {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}
