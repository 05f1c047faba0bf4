// What a module is. The engine derives the plan, the diff and the journal from these definitions.
import type { ProblemData } from "../../apis/problem.ts";
import type { Documented } from "../../apis/schema/documented.ts";
import type { Fields, Schema } from "../../apis/schema/fields.ts";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import type { Host } from "./host.ts";
import type { Change, Claim, Facet, Resource } from "./resource.ts";

export type Shape = Record<string, Schema<unknown>>;
export type Presence = "present" | "absent";

/**
 * How a parameter's text is read, where that is more than an ordinary template.
 * - `words`, `script`: a command line or a shell script, in which each value is quoted.
 * - `path`: with `state: absent`, no value in it may be empty.
 * - `templateFile`, `file`: names one of the TaskBook's files, which must exist.
 * - `folder`: names a folder of them.
 */
export type Syntax = "words" | "script" | "path" | "templateFile" | "file" | "folder";

/** The parameters of a step, and the rules that span several of them. */
export interface Signature<Parameters extends Shape = Shape> {
  name: string;
  parameters: Parameters;
  syntax?: Record<string, Syntax>;
  /** Sets of parameters of which at most one may be given. */
  exclusive?: string[][];
  /** Sets of which at least one must be given, always or in one state. */
  needs?: { anyOf: string[]; state?: Presence }[];
}

/** The file that defines a user's own module. */
export interface ModuleSource {
  path: string;
  text: string;
}

/** Its example is a list of steps. */
interface Definition<Parameters extends Shape> extends Signature<Parameters>, Documented {
  /** Only a user's own module has one, from which `loadOwnModule` makes it again. */
  source?: ModuleSource;
  /** Whether a TaskBook's own module may have this name, and then takes its place there. */
  givesWay?: boolean;
  /** Describes each field that it adds to a registered result. */
  result?: Record<string, string>;
  /** Whether the map `outputs` in its result is recorded, as by an `output` step. */
  hasOutputs?: boolean;
  /** The first of these parameters that is given labels a step that has no name. */
  subject: string[];
  /** Leaves out of that label what must not be shown, such as the password in a URL. */
  showSubject?(subject: string, parameter?: string): string;
  /** The parameter that bare text stands for, as in `command: uptime`. */
  shorthand?: string;
  /**
   * What the step may alter when a plan cannot tell how, so that later steps do not trust it.
   * It is given only the parameters that could be rendered.
   */
  reach?(spec: Partial<Fields<Parameters>>, host: Host): Resource[];
}

export interface ShippedFile {
  /** From the folder that was asked for. */
  path: string;
  content: Buffer;
  isExecutable: boolean;
}

/** The files that travel with the TaskBook. */
export interface StepFiles {
  read(path: string): Buffer;
  /** All files under a folder, sorted by path. */
  tree(path: string): ShippedFile[];
  /** Renders a template with the step's variables. */
  render(path: string): string;
}

export interface ResourceModule<
  Parameters extends Shape = Shape,
  State = unknown,
  Wish = unknown,
  Options = unknown,
>
  extends Definition<Parameters>, Facet<State, Wish, Options> {
  type: "resource";
  /** The other kinds of resource that it claims, such as the file that makes a setting last. */
  facets?: Record<string, Facet>;
  /**
   * Resolves names and files, changing nothing. Claims on one resource fold into one change, and
   * resources are changed in the order of their first claims.
   */
  claims(
    spec: Fields<Parameters>,
    host: Host,
    files: StepFiles,
  ): Claims<Wish, Options> | Promise<Claims<Wish, Options>>;
  /**
   * Whether such a step is only claims, which list no directory and run nothing that changes the
   * host. If so, it may be worked out ahead of its turn too.
   */
  isSelfContained?(spec: Fields<Parameters>): boolean;
  /** The fields of its result. It is given each resource that it claimed, also one that was right. */
  resultOf?(states: Change[], claims: readonly Claim[]): ValueMap;
  /** The query that stands for it in a Beacon's check, which must never change anything. */
  asCheck?: Module;
  /** Makes it that query in any step that gives none of these parameters. */
  checksUnless?: string[];
  /** What some of its parameters ask for instead of a state, such as a restart. */
  action?: Action<Parameters> & {
    isAsked(spec: Fields<Parameters>): boolean;
    /** Whether the step's claims are met first, instead of being passed over. */
    followsClaims?(spec: Fields<Parameters>): boolean;
    /** Whether it is then done only if they changed something. */
    needsChange?: boolean;
  };
  /** Changes nothing. Gives the fields of its result in a step that says `details: true`. */
  details?: {
    moment: "before" | "after";
    read(spec: Fields<Parameters>, host: Host): Promise<Pick<Finding, "values" | "unforeseen">>;
  };
}

export type Claims<Wish, Options = unknown> = (
  Claim<Wish, Options> | (Claim & { facet: string })
)[];

/** What an action found or did. `values` become the fields of its registered result. */
export interface Finding {
  values: ValueMap;
  /** In a plan, why `values` lacks some fields. Only a step that reads one of those is unknown. */
  unforeseen?: string;
  note?: string;
  problem?: ProblemData;
  /** For an action that can tell only by trying that there was nothing to do. */
  wasNeedless?: boolean;
}

/** The field of a result whose values are hidden like secrets. */
export const SENSITIVE_OUTPUTS = "sensitive_outputs";

/** What an action has worked out that it would change. */
export interface Proposal {
  /** Its diff. Without any there is nothing to do. */
  lines: string[];
  /** The result, as far as it can be foreseen. */
  finding: Finding;
  /** Values that it was told are secret. They are hidden for the rest of the run. */
  secrets: Value;
  /** Returns what it came to do, which differs if the world has moved on meanwhile. */
  carryOut(): Promise<Pick<Proposal, "lines" | "finding">>;
  /** Called last, whether it was carried out or not. */
  dispose(): void;
}

/** Something done that cannot be undone. One that only reads is a query, which plans run too. */
export interface Action<Parameters extends Shape = Shape> {
  isQuery(spec: Fields<Parameters>): boolean;
  /** Marks a query that waits for what its `guard` did not find. A plan never waits. */
  waits?: boolean;
  /** Completes "would ...", such as `run: make install`. */
  describe(spec: Fields<Parameters>): string;
  /** Changes nothing. Returns a finding if there is no need to perform the action. */
  guard?(spec: Fields<Parameters>, host: Host): Promise<Finding | undefined>;
  perform(spec: Fields<Parameters>, host: Host): Promise<Finding>;
  /** Changes nothing. Takes the place of `guard` and `perform` in one that can tell its diff. */
  propose?(spec: Fields<Parameters>, host: Host, files: StepFiles): Promise<Proposal>;
  /** Takes the place of `guard` and `perform` after a restart that `perform` had prepared for. */
  resume?(spec: Fields<Parameters>, keepsake: string, host: Host): Promise<Finding>;
}

export interface ActionModule<Parameters extends Shape = Shape>
  extends Definition<Parameters>, Action<Parameters> {
  type: "action";
  /** The field of its result that a computed value takes. The default is the whole result. */
  output?: string;
  /** The parameters that its `guard` goes by. */
  guardedBy?: string[];
}

export type Module = ResourceModule | ActionModule;

/** What a module is in a step that gives these parameters. */
export function formOf(module: Module, isGiven: (parameter: string) => boolean): Module {
  if (module.type === "action" || !module.asCheck || !module.checksUnless) return module;
  return module.checksUnless.some(isGiven) ? module : module.asCheck;
}

/** Infers a definition's types from its parameters, and hides them from the engine. */
export function defineResource<Parameters extends Shape, State, Wish, Options>(
  definition: Omit<ResourceModule<Parameters, State, Wish, Options>, "type">,
): Module {
  return { type: "resource", ...definition };
}

export function defineAction<Parameters extends Shape>(
  definition: Omit<ActionModule<Parameters>, "type">,
): Module {
  return { type: "action", ...definition };
}

/** An action that is only ever proposed, and so can be no check or computed value. */
export function defineProposal<Parameters extends Shape>(
  definition: Omit<ActionModule<Parameters>, "type" | "isQuery" | "perform"> &
    Required<Pick<Action<Parameters>, "propose">>,
): Module {
  const perform = (): never => {
    throw new Error(`${definition.name} was performed without a proposal`);
  };
  return defineAction({ ...definition, isQuery: () => false, perform });
}
