// What sets one way of running a program apart.
import type { Host } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import type { Berth, Launch } from "./berth.ts";
import type { Settings } from "./settings.ts";

export interface Runner<Own extends Settings> {
  name: string;
  /** What can be checked or fetched while the program that is to be replaced still runs. */
  prepare?(settings: Own, host: Host): Promise<void>;
  /** Sets the berth up. The command lasts as long as the program, and writes `PID_FILE`. */
  commandFor(berth: Berth, launch: Launch<Own>, host: Host): Promise<string[]>;
  /** Whether the process in `PID_FILE` has got as far as executing the program. */
  hasBegun(pid: number): boolean;
  /** What is wrong with one that runs, if anything. */
  faultOf?(pid: number, settings: Own): string | undefined;
  /** Ends it and its helpers, and removes all but the berth. It may have ended, or never begun. */
  stop(berth: Berth, launch: Launch<Own>, graceMs: number, host: Host): Promise<void>;
  /** Lines for a diff, beyond those of every program. */
  describe?(settings: Own): string[];
}

/** Empty for a process that has ended, and for a moment while it executes another program. */
export function commandLineOf(pid: number): string[] {
  return textIfThere(`/proc/${pid}/cmdline`)?.split("\0").slice(0, -1) ?? [];
}
