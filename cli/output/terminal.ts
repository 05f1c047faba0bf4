import { isatty } from "node:tty";
import picocolors from "picocolors";

function isTerminal(descriptor: number): boolean {
  return isatty(descriptor) && process.env["TERM"] !== "dumb";
}

function colorsFor(descriptor: number): ReturnType<typeof picocolors.createColors> {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  const isForced = Boolean(FORCE_COLOR) && FORCE_COLOR !== "0";
  return picocolors.createColors(!NO_COLOR && (isForced || isTerminal(descriptor)));
}

export const colors = colorsFor(process.stdout.fd);
export const errorColors = colorsFor(process.stderr.fd);

export const isLive = isTerminal(process.stdout.fd);

const closing = new AbortController();

/** Fires when nobody reads standard output any more. A command that only shows things may stop. */
export const outputClosed = closing.signal;

/** As in `tend apply -f site/ | head -1`, which must still run to its end. */
export function tolerateClosedOutput(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    closing.abort();
  });
}

/** Pass a list that may be long as it is: spreading it could overflow the stack. */
export function say(...lines: (string | string[])[]): void {
  process.stdout.write(
    lines
      .flat()
      .map((line) => `${line}\n`)
      .join(""),
  );
}

/** For what is no part of the result, so that `-o json` stays one document. */
export function remark(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function warn(message: string): void {
  remark(`${errorColors.yellow("warning:")} ${harmless(message)}`);
}

/** Text from hosts and manifests must not be able to move the cursor or change colours. */
export function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === "\r" ? "\\r" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function oneLine(text: string): string {
  return harmless(text)
    .replace(/\s*\n\s*/g, " ")
    .trim();
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, " ".repeat(spaces));
}
