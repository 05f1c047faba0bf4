// The files that a TaskBook names, and those that they name in turn. Each is compiled once.
import { posix } from "node:path";
import { INCLUDED_FILE } from "../../apis/kinds/control-steps.ts";
import { variableName } from "../../apis/kinds/step.ts";
import { isYamlName } from "../../apis/manifests/places.ts";
import { rootOf, withinRoot } from "../../apis/manifests/repository-includes.ts";
import { Wildcard } from "../../apis/manifests/wildcards.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { anyValue, mapOf } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Read } from "../job.ts";
import type { Module } from "../module/module.ts";
import type { ResourceKind } from "../module/resource.ts";
import { FOLDERS, givenIn, regrouped, type Compilation, type FileUse } from "./compilation.ts";
import type { BookFiles } from "./files.ts";
import { HandlerNames } from "./handler-names.ts";
import { compileHandlers } from "./handlers.ts";
import { allSteps, type IncludedFile, type Script, type Step } from "./model.ts";
import { checkNamedFiles, notingFiles } from "./named-files.ts";
import { OwnModules } from "./own-modules.ts";
import { Problems } from "./problems.ts";
import { compileStep } from "./step.ts";
import { compileVariables, type Variables } from "./value.ts";

const VARIABLES_FILE = mapOf(anyValue(), variableName());

interface Checked<Content> {
  content: Content;
  problems: Problems;
}

interface Reference {
  use: FileUse;
  found: string;
  /** Whether little says that the file is meant, so that its faults only warn. */
  isGuess: boolean;
}

export class Library {
  readonly files: BookFiles;
  /** The files that compiling looked for. */
  readonly reads = new Set<Read>();
  readonly handlerNames = new HandlerNames();
  /** Those compiled so far, faulty or not. */
  readonly includedFiles = new Map<string, IncludedFile>();
  readonly ownModules: OwnModules;
  /** The built-in ones, and those of the TaskBook's own that its steps name. */
  private readonly modules: Map<string, Module>;
  private readonly scripts = new Map<string, Checked<IncludedFile>>();
  private readonly variableFiles = new Map<string, Checked<Variables>>();
  private readonly references = new Map<string, Reference>();

  constructor(files: BookFiles, modules: readonly Module[]) {
    this.files = files;
    this.modules = new Map(modules.map((module) => [module.name, module]));
    this.ownModules = new OwnModules(files, this.modules);
  }

  included(found: string): IncludedFile {
    return sound(this.checkScript(found));
  }

  variables(found: string): Variables {
    return sound(this.checkVariables(found));
  }

  /** The names that a file of variables gives, faulty or not. */
  namesIn(found: string): string[] {
    return [...this.checkVariables(found).content.keys()];
  }

  /** These steps, those of their groups, and those of all files that they may include. */
  *stepsWithin(steps: readonly Step[]): Generator<Step> {
    const lists = new Set([steps]);
    for (const list of lists) {
      for (const step of allSteps(list)) {
        yield step;
        const paths = step.body.type === "include" ? step.body.candidates : [];
        for (const path of paths) lists.add(this.includedFiles.get(path)?.steps ?? list);
      }
    }
  }

  kindNamed(name: string): ResourceKind | undefined {
    const kinds = [...this.modules.values()].flatMap((it) =>
      it.type === "resource" ? it.kind : [],
    );
    return kinds.find((kind) => kind.name === name);
  }

  compileScript(written: Sourced, problems: Problems, beside?: string): Script {
    const compilation = this.compilation(problems, beside);
    return {
      steps: compilation.compileSteps(written.get("steps")),
      handlers: compileHandlers(written.get("handlers"), compilation),
    };
  }

  compilation(problems: Problems, beside?: string): Compilation {
    const root = rootOf(`${beside ?? ""}/`);
    const files = this.files.within(root);
    const compilation: Compilation = {
      modules: this.modules,
      ownModules: this.ownModules,
      problems,
      names: this.handlerNames,
      validations: new Map(),
      identities: new Map(),
      beside,
      root,
      refer: (use, path, isTemplate, at) => {
        const near = use === "include" ? beside : undefined;
        const refer = (): string[] =>
          isTemplate
            ? this.referToAny(files, use, path, near)
            : this.referToOne(files, use, path, near);
        const found = problems.attempt(at, refer) ?? [];
        const [hidden] = isTemplate ? [] : this.files.hiddenBy(found[0] ?? "", path, FOLDERS[use]);
        if (hidden !== undefined) {
          const message = `this names the ${path} beside the manifest, not ${hidden}`;
          problems.warnings.push({ code: "Conflict", at, message, remedy: "Rename one of them." });
        }
        return found;
      },
      referToFolder: (path, at) => void problems.attempt(at, () => files.tree(path, this.reads)),
      has: (place) => files.has(place),
      compileStep: (written, otherFields) => compileStep(written, compilation, otherFields),
      compileSteps: (written): Step[] =>
        (written?.items() ?? []).flatMap((step) => compileStep(step, compilation) ?? []),
    };
    return compilation;
  }

  /** Checks every file that has been referred to. The list grows as they refer to more. */
  checkReferences(problems: Problems): void {
    const named = checkNamedFiles(problems, this.files, this.reads);
    problems.add(...named.all);
    problems.warnings.push(...named.warnings);
    for (const { use, found, isGuess } of this.references.values()) {
      const { all, warnings } = this.check(use, found);
      problems.warnings.push(...warnings, ...(isGuess ? all : []));
      if (!isGuess) problems.add(...all);
    }
  }

  private referToOne(files: BookFiles, use: FileUse, path: string, beside?: string): string[] {
    const found = files.require(path, FOLDERS[use], this.reads, beside);
    this.note({ use, found, isGuess: false });
    return [found];
  }

  private referToAny(files: BookFiles, use: FileUse, template: string, beside?: string): string[] {
    const folder = FOLDERS[use];
    const { isVague, prefix } = new Wildcard(template);
    const needsYaml = use === "include" || use === "loadVars";
    const matching = files.matching(template, folder, this.reads, beside);
    const candidates = isVague && needsYaml ? matching.filter(isYamlName) : matching;
    for (const found of candidates) {
      // Beside the manifest, `{{ name }}.yaml` also matches files that are for other things.
      const isStray = prefix === "" && !withinRoot(found).startsWith(`${folder}/`);
      this.note({ use, found, isGuess: isVague || isStray });
    }
    if (matching.length === 0 && !isVague) {
      throw new Problem({
        code: "MissingFile",
        message: `no file beside the manifest or in ${folder}/ can match "${template}"`,
        remedy: `Create one in ${folder}/, or correct the path.`,
      });
    }
    return candidates;
  }

  private note(reference: Reference): void {
    this.references.set(JSON.stringify(reference), reference);
  }

  private check(use: FileUse, found: string): Problems {
    let problems = new Problems();
    if (use === "include") problems = this.checkScript(found).problems;
    else if (use === "loadVars") problems = this.checkVariables(found).problems;
    else if (use === "template") {
      problems.attempt(undefined, () => notingFiles(problems, () => this.files.template(found)));
    }
    return checkNamedFiles(problems, this.files.within(rootOf(found)), this.reads);
  }

  private checkScript(path: string): Checked<IncludedFile> {
    const known = this.scripts.get(path);
    if (known) return known;

    const problems = new Problems();
    const document = problems.attempt(undefined, () => this.files.yaml(path));
    const content: IncludedFile = { path, params: undefined, steps: [], handlers: [] };
    if (document) {
      const isList = Array.isArray(document.value);
      const written = isList ? regrouped([["steps", document]], document) : document;
      problems.attempt(written.at, () => parseWith(INCLUDED_FILE, written, "an included file"));
      Object.assign(content, this.compileScript(written, problems, posix.dirname(path)));
      content.params = compileParams(written.get("params"), problems);
    }
    const checked = { content, problems };
    this.scripts.set(path, checked);
    this.includedFiles.set(path, content);
    return checked;
  }

  private checkVariables(path: string): Checked<Variables> {
    const known = this.variableFiles.get(path);
    if (known) return known;

    const problems = new Problems();
    const written = problems.attempt(undefined, () => this.files.yaml(path));
    const subject = "a file of variables";
    if (written) problems.attempt(written.at, () => parseWith(VARIABLES_FILE, written, subject));
    const checked = { content: compileVariables(written, problems), problems };
    this.variableFiles.set(path, checked);
    return checked;
  }
}

function sound<Content>({ content, problems }: Checked<Content>): Content {
  throwIfAny(problems.all);
  return content;
}

function compileParams(written: Sourced | undefined, problems: Problems): IncludedFile["params"] {
  if (!written || written.value === null) return undefined;
  const given = givenIn(written);
  const all = [...compileVariables(written, problems)];
  return {
    defaults: new Map(all.filter(([name]) => given.has(name))),
    required: all.map(([name]) => name).filter((name) => !given.has(name)),
  };
}
