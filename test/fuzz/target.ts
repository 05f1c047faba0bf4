import { readdirSync } from "node:fs";
import type { Dice } from "./dice.ts";

/** Named texts, such as files by their paths. Bytes are held as Latin-1. */
export type Input = Record<string, string>;

/** What each file in `targets/` exports. */
export interface Target {
  draw(dice: Dice): Input;
  /**
   * Throws if tend misbehaves, and else says whether tend took the input or refused it. Shrinking
   * may have cut any part of the input out.
   */
  check(input: Input): boolean | Promise<boolean>;
}

const FOLDER = new URL("targets/", import.meta.url);

export const TARGET_NAMES = readdirSync(FOLDER).map((file) => file.replace(/\.ts$/, ""));

export function urlOf(name: string) {
  return new URL(`${name}.ts`, FOLDER).href;
}

export function loadTarget(url: string): Promise<Target> {
  return import(url);
}
