// The files that a TaskBook names, and those that they name in turn. Each is compiled once.
import { INCLUDED_FILE } from "../../apis/kinds/control-steps.ts";
import { stepList, variableName } from "../../apis/kinds/step.ts";
import { FROM_MANIFEST, outlookFrom } from "../../apis/manifests/places.ts";
import { throwIfAny } from "../../apis/problem.ts";
import { anyValue, mapOf } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Read } from "../job.ts";
import type { ModuleSet } from "../module/module-set.ts";
import type { ResourceKind } from "../module/resource.ts";
import { givenIn, regrouped, type Compilation, type FileUse } from "./compilation.ts";
import type { BookFiles } from "./files.ts";
import { HandlerNames } from "./handler-names.ts";
import { compileHandlers } from "./handlers.ts";
import { allSteps, isInclusion, type IncludedFile, type Script, type Step } from "./model.ts";
import { checkNamedFiles, notingFiles } from "./named-files.ts";
import { OwnModules } from "./own-modules.ts";
import { Problems } from "./problems.ts";
import { filesMeant, hidingOf, withOtherRoles } from "./references.ts";
import { handlersKeyOf } from "./roles.ts";
import { compileStep } from "./step.ts";
import { compileVariables, type Variables } from "./value.ts";

const HANDLERS_FILE = stepList("handler");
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
  private readonly modules: ModuleSet;
  private readonly scripts = new Map<string, Checked<IncludedFile>>();
  private readonly variableFiles = new Map<string, Checked<Variables>>();
  private readonly references = new Map<string, Reference>();

  constructor(files: BookFiles, modules: ModuleSet) {
    this.files = files;
    this.modules = modules.copy();
    this.ownModules = new OwnModules(files, this.modules);
  }

  included(found: string): IncludedFile {
    return sound(this.checkScript(found));
  }

  /** A role's list of handlers, as a file that has no steps. */
  handlers(found: string): IncludedFile {
    return sound(this.checkHandlers(found));
  }

  variables(found: string): Variables {
    return sound(this.checkVariables(found));
  }

  /** The names that a file of variables gives, faulty or not. */
  namesIn(found: string): string[] {
    return [...this.checkVariables(found).content.keys()];
  }

  /** These steps, those of their groups, and those of all files that they may include. */
  *stepsWithin(steps: readonly Step[], enters?: (step: Step) => boolean): Generator<Step> {
    const lists = new Set([steps]);
    for (const list of lists) {
      for (const step of allSteps(list)) {
        yield step;
        const paths =
          isInclusion(step.body) && enters?.(step) !== false ? step.body.candidates : [];
        for (const path of paths) lists.add(this.includedFiles.get(path)?.steps ?? list);
      }
    }
  }

  kindNamed(name: string): ResourceKind | undefined {
    const kinds = [...this.modules].flatMap((it) => (it.type === "resource" ? it.kind : []));
    return kinds.find((kind) => kind.name === name);
  }

  compileScript(written: Sourced, problems: Problems, outlook = FROM_MANIFEST): Script {
    const compilation = this.compilation(problems, outlook);
    return {
      steps: compilation.compileSteps(written.get("steps")),
      handlers: compileHandlers(written.get("handlers"), compilation),
    };
  }

  compilation(problems: Problems, outlook = FROM_MANIFEST): Compilation {
    const files = this.files.within(outlook);
    const { reads } = this;
    const compilation: Compilation = {
      modules: this.modules,
      ownModules: this.ownModules,
      problems,
      names: this.handlerNames,
      validations: new Map(),
      identities: new Map(),
      files,
      reads,
      note: (use, found, isGuess) => this.note({ use, found, isGuess }),
      refer: (use, path, isTemplate, at) => {
        const meant = problems.attempt(at, () =>
          filesMeant(files, { use, path, isTemplate }, reads),
        );
        const found = (meant ?? []).map((it) => it.found);
        for (const it of meant ?? []) this.note({ use, ...it });
        const hiding = isTemplate ? undefined : hidingOf(this.files, use, path, found[0] ?? "");
        if (hiding) problems.warnings.push({ ...hiding, at });
        return found;
      },
      referToFolder: (path, at) =>
        void problems.attempt(at, () => withOtherRoles(files).tree(path, reads)),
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

  private note(reference: Reference): void {
    this.references.set(JSON.stringify(reference), reference);
  }

  private check(use: FileUse, found: string): Problems {
    let problems = new Problems();
    if (use === "include") problems = this.checkScript(found).problems;
    else if (use === "handlers") problems = this.checkHandlers(found).problems;
    else if (use === "loadVars") problems = this.checkVariables(found).problems;
    else if (use === "template") {
      problems.attempt(undefined, () => notingFiles(problems, () => this.files.template(found)));
    }
    return checkNamedFiles(
      problems,
      withOtherRoles(this.files.within(outlookFrom(found))),
      this.reads,
    );
  }

  private checkScript(path: string): Checked<IncludedFile> {
    return this.compileOnce(path, path, (document, problems) => {
      const isList = Array.isArray(document.value);
      const written = isList ? regrouped([["steps", document]], document) : document;
      problems.attempt(written.at, () => parseWith(INCLUDED_FILE, written, "an included file"));
      const script = this.compileScript(written, problems, outlookFrom(path));
      return { ...script, params: compileParams(written.get("params"), problems) };
    });
  }

  private checkHandlers(path: string): Checked<IncludedFile> {
    return this.compileOnce(path, handlersKeyOf(path), (list, problems) => {
      problems.attempt(list.at, () => parseWith(HANDLERS_FILE, list, "a role's handlers"));
      return { handlers: compileHandlers(list, this.compilation(problems, outlookFrom(path))) };
    });
  }

  private compileOnce(
    found: string,
    key: string,
    compile: (document: Sourced, problems: Problems) => Partial<IncludedFile>,
  ): Checked<IncludedFile> {
    const known = this.scripts.get(key);
    if (known) return known;

    const problems = new Problems();
    const document = problems.attempt(undefined, () => this.files.yaml(found));
    const empty = { path: key, params: undefined, steps: [], handlers: [] };
    const content = { ...empty, ...(document && compile(document, problems)) };
    const checked = { content, problems };
    this.scripts.set(key, checked);
    this.includedFiles.set(key, content);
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
