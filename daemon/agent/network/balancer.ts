import { isDeepStrictEqual } from "node:util";
import type { Names } from "../../network/naming.ts";
import { changeScript, programIn, removal, wholeScript, type Program } from "./balancer-script.ts";
import { failureOf, runProgram, tryProgram } from "./programs.ts";

/** Linux takes an argument of up to 128 KiB. */
const LONGEST_ARGUMENT = 100_000;

/** Keeps one Network's service addresses in the kernel, each change in one transaction. */
export class Balancer {
  private readonly names: Pick<Names, "balancer" | "bridge">;
  /** Undefined while that is not known. */
  private inKernel: Program | undefined;
  private underWay: Program | undefined;
  private hasDrifted = false;
  /** During a reading, all that it may rightly find. */
  private possible: (Program | undefined)[] | undefined;

  constructor(names: Pick<Names, "balancer" | "bridge">) {
    this.names = names;
  }

  /** Goes on from the table that an earlier daemon has left, so that nobody's turn is lost. */
  async adopt(): Promise<void> {
    this.inKernel = await this.read().catch(() => undefined);
  }

  /**
   * Returns whether someone else has changed the table, which the next `program` then replaces.
   * Reading a large one is slow, so changes go on meanwhile.
   */
  async inspect(): Promise<boolean> {
    if (!this.inKernel) return false;
    const possible = (this.possible = [this.inKernel, this.underWay]);
    const found = await this.read().finally(() => (this.possible = undefined));
    this.hasDrifted = !found || !possible.some((program) => isDeepStrictEqual(program, found));
    return this.hasDrifted;
  }

  /** Returns whether anything had to change. */
  async program(wanted: Program): Promise<boolean> {
    const { balancer: table, bridge } = this.names;
    const before = this.hasDrifted ? undefined : this.inKernel;
    const script = before
      ? changeScript(table, before, wanted)
      : wholeScript(table, bridge, wanted);
    if (script.length === 0) return false;
    this.hasDrifted = false;
    this.underWay = wanted;
    this.possible?.push(wanted);
    try {
      await submit(script);
      this.inKernel = wanted;
      return true;
    } catch (error) {
      this.inKernel = undefined;
      throw error;
    } finally {
      this.underWay = undefined;
    }
  }

  async remove(): Promise<void> {
    await submit(removal(this.names.balancer));
  }

  private async read(): Promise<Program | undefined> {
    const listing = await tryProgram(["nft", "--json", "list", "table", "ip", this.names.balancer]);
    if (listing.hasSucceeded) return programIn(listing.stdout);
    if (listing.complaint.includes("No such file")) return undefined;
    throw failureOf("nft", listing);
  }
}

async function submit(lines: string[]): Promise<void> {
  const script = lines.join("\n");
  if (script.length <= LONGEST_ARGUMENT) await runProgram(["nft", script]);
  // nft reads a pipe or a file, and what Node gives a child is a socket.
  else await runProgram(["sh", "-c", "cat | nft --file -"], `${script}\n`);
}
