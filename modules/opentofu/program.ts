// Runs OpenTofu or Terraform, which take the same words.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { LIMITS, MiB } from "../../apis/limits.ts";
import { Problem, type ProblemData } from "../../apis/problem.ts";
import {
  failureOf,
  MISSING_PROGRAM,
  type Host,
  type ProcessResult,
} from "../../engine/module/index.ts";
import type { Spec } from "./parameters.ts";
import type { Workspace } from "./workspace.ts";

const OWN_BACKEND = /Error: (Backend|.*(Cloud|HCP).*) initialization required/i;

export class Program {
  private readonly name: string;
  private readonly host: Host;
  private readonly cwd: string;
  private readonly env: Record<string, string>;

  constructor(spec: Spec, workspace: Workspace, host: Host) {
    this.host = host;
    this.cwd = workspace.root;
    this.env = {
      CHECKPOINT_DISABLE: "1",
      ...Object.fromEntries(spec.env ?? []),
      TF_DATA_DIR: workspace.dataFolder,
      TF_IN_AUTOMATION: "1",
      TF_INPUT: "0",
      TF_WORKSPACE: "default",
    };
    const folders = (this.env["PATH"] ?? process.env["PATH"] ?? "").split(delimiter);
    const isThere = (name: string): boolean => folders.some((it) => existsSync(join(it, name)));
    this.name = spec.program ?? ["tofu", "terraform"].find(isThere) ?? "tofu";
  }

  /** For what only reads. Throws unless it ends with one of these statuses. */
  async ask(verb: string, words: string[], accepted = [0]): Promise<ProcessResult> {
    const result = await this.host.run(this.requestFor(verb, words));
    if (!accepted.includes(result.rc)) throw new Problem(this.failureOf(verb, result));
    if (!result.isCut) return result;
    throw new Problem({
      code: "LimitExceeded",
      message: `${this.name} ${verb} printed more than ${LIMITS.capturedOutputBytes / MiB} MiB`,
      remedy: "Split the configuration into several, each with a state of its own.",
    });
  }

  /** When interrupted, it lets providers finish what they have begun, and then writes its state. */
  async apply(words: string[]): Promise<ProblemData | undefined> {
    const request = { ...this.requestFor("apply", words), isDelicate: true, isLogged: true };
    const result = await this.host.run(request);
    return result.rc === 0 ? undefined : this.failureOf("apply", result);
  }

  private requestFor(verb: string, words: string[]): Parameters<Host["run"]>[0] {
    return { argv: [this.name, verb, "-no-color", ...words], cwd: this.cwd, env: this.env };
  }

  private failureOf(verb: string, result: ProcessResult): ProblemData {
    if (result.rc === MISSING_PROGRAM) {
      return {
        code: "NotFound",
        message: `there is no program "${this.name}"`,
        remedy: 'Install OpenTofu or Terraform on this node, or give its path as "program".',
      };
    }
    if (OWN_BACKEND.test(result.stderr)) {
      return {
        code: "InvalidValue",
        message: "the configuration names a backend of its own, but tend keeps its state",
        remedy:
          'Move the state with "tofu state pull" and "tend opentofu push", and drop the block.',
      };
    }
    return failureOf(`${this.name} ${verb}`, result);
  }
}
