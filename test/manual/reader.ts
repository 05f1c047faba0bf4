// Someone who follows the manual in one shell, and is not root.
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { ROOT, TEND, TEND_ENVIRONMENT } from "../support/cli.ts";
import { etcdBinary } from "../support/etcd.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { blocksOf, commandsOf } from "./markdown.ts";
import { differences, realRunName } from "./transcript.ts";

const NOBODY = ["--map-user=65534", "--map-group=65534"];
const END = "--- the command ended with";
/** These only look at what the cluster does by itself, so they are typed again until it has. */
const LOOKING = /^(cat|grep|tend events) /;
/** These go on until Ctrl-C. */
const ENDLESS = /\blogs .* -f\b/;

const SET_UP = `
  tend() { "${process.execPath}" "${TEND}" "$@"; }
  npx() { "$@"; }
  set -o pipefail
  git config --global user.name reader
  git config --global user.email reader@example.com`;

export class Reader {
  /** Stands for `/tmp`, and is where the shell starts. */
  private readonly folder = temporaryFolder();
  private readonly runNames = new Map<string, string>();
  private readonly shell;
  private readonly lines;
  private status = 0;

  static async sitDown() {
    const reader = new Reader(await etcdBinary());
    await reader.type(SET_UP);
    return reader;
  }

  private constructor(etcd: string) {
    const HOME = join(this.folder, "home");
    mkdirSync(HOME);
    symlinkSync(join(ROOT, "examples"), join(this.folder, "examples"));
    const { PATH } = process.env;
    const env = { ...TEND_ENVIRONMENT, TEND_CONFIG: undefined, PATH, HOME, TEND_ETCD: etcd };
    this.shell = spawn("unshare", [...NOBODY, "bash"], {
      cwd: this.folder,
      env: { ...env, BROWSER: "true" },
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.lines = createInterface(this.shell.stdout)[Symbol.asyncIterator]();
    onTestFinished(async () => {
      await this.type("[ ! -d .tend ] || tend dev down --purge");
      this.shell.stdin.end();
    });
  }

  /** Saves the files that the text says to save, and types its commands. */
  async follow(markdown: string) {
    for (const block of blocksOf(markdown.replaceAll("/tmp/", `${this.folder}/`))) {
      if (block.language === "yaml") await this.save(block);
      const commands = commandsOf(block).filter(({ command }) => !ENDLESS.test(command));
      for (const [index, { command, shown }] of commands.entries()) {
        const printed = await this.expectOf(command, shown);
        const isStatusShown = commands[index + 1]?.command === "echo $?";
        if (!isStatusShown) expect(this.status, `${command}\n${printed}`).toBe(0);
      }
    }
  }

  /** Gives both of the command's streams, as a terminal would show them. */
  async type(command: string) {
    this.shell.stdin.write(`(exit ${this.status}); { ${command}\n} 2>&1 </dev/null\n`);
    this.shell.stdin.write(`printf '\\n%s %s\\n' '${END}' $?\n`);
    const printed: string[] = [];
    for (;;) {
      const { value, done } = await this.lines.next();
      if (done) throw new Error(`the shell ended at: ${command}`);
      if (value.startsWith(END)) {
        this.status = Number(value.slice(END.length));
        return printed.join("\n");
      }
      printed.push(value);
    }
  }

  private async save({ prose, text }: { prose: string; text: string }) {
    const [, how, path] = /(Save this as|Add this to the end of)\s`(\S+)`/.exec(prose) ?? [];
    if (path === undefined) return;
    const write = how.startsWith("Save") ? writeFileSync : appendFileSync;
    write(join((await this.type("pwd")).trim(), path), text);
  }

  private async expectOf(written: string, shown: string[] | undefined) {
    const command = written.replace(/\S+/g, (word) => this.runNames.get(word) ?? word);
    let printed = await this.type(command);
    if (!shown) return printed;
    if (LOOKING.test(command) && differences(shown, printed).length > 0) {
      const look = async () => differences(shown, (printed = await this.type(command)));
      await expect.poll(look, { message: command }).toEqual([]);
    }
    expect(differences(shown, printed), `${command}\n${printed}`).toEqual([]);
    const names = realRunName(shown, printed);
    if (names) this.runNames.set(...names);
    return printed;
  }
}
