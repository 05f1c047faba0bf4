// One step: it plans without the lock, so that a node which waits for its turn to be disrupted
// holds up no other, and applies that very plan under the lock.
import { hasCode } from "../../apis/problem.ts";
import { isMap, Numeral, type Value, type ValueMap } from "../../apis/values/value.ts";
import { partlyKnown, readJson, SENSITIVE_OUTPUTS, writeJson } from "../../engine/module/index.ts";
import type { Finding, Host, Proposal, StepFiles } from "../../engine/module/index.ts";
import { Unknowable } from "../../engine/module/index.ts";
import type { Spec } from "./parameters.ts";
import {
  diffLines,
  doomedIn,
  foreseenOutputs,
  maskerFor,
  sensitiveVariablesIn,
  type Description,
  type Outputs,
} from "./plan.ts";
import { Program } from "./program.ts";
import { refuseDestruction, refuseStrayState, refuseUndeclared } from "./refusals.ts";
import { NO_BACKUP, Workspace } from "./workspace.ts";

const HAS_CHANGES = 2;

interface Plan extends Pick<Proposal, "finding" | "lines" | "secrets"> {
  mask: (text: string) => string;
}

interface Session {
  spec: Spec;
  workspace: Workspace;
  program: Program;
}

export async function propose(spec: Spec, host: Host, files: StepFiles): Promise<Proposal> {
  const workspace = new Workspace(spec);
  const session = { spec, workspace, program: new Program(spec, workspace, host) };
  try {
    workspace.furnish(spec, files);
    const seen = await host.states.read(spec.name);
    if (seen === undefined) refuseStrayState(spec, workspace.root);
    // With a backend of its own, the plan then fails, and that backend is never contacted.
    await session.program.ask("init", ["-backend=false", ...workspace.initFlags]);
    const first = await plan(session, seen);
    const carryOut: Proposal["carryOut"] = () =>
      host.states.change(spec.name, async (path, state) =>
        apply(session, state === seen ? first : await plan(session, state), path),
      );
    return { ...first, carryOut, dispose: () => workspace.remove() };
  } catch (error) {
    workspace.remove();
    if (!hasCode(error, "StepFailed") || !host.forecast.hasChanges) throw error;
    throw new Unknowable("it cannot be planned now, but may be after the changes above");
  }
}

async function plan(session: Session, state: string | undefined): Promise<Plan> {
  const { spec, workspace, program } = session;
  const [statePath, planPath] = [workspace.write("state", state ?? ""), workspace.pathOf("plan")];
  const variables = writeJson(asTyped(spec.vars ?? new Map<string, Value>()));
  const words = [
    ...["-detailed-exitcode", `-state=${statePath}`, `-out=${planPath}`],
    `-var-file=${workspace.write("vars.tfvars.json", variables)}`,
    ...(spec.state === "absent" ? ["-destroy"] : []),
  ];
  const { rc, stdout } = await program.ask("plan", words, [0, HAS_CHANGES]);
  refuseUndeclared(stdout, spec);
  const described = await program.ask("show", ["-json", planPath]);
  const description = JSON.parse(described.stdout) as Description;
  const [mask, secrets] = [maskerFor(description), sensitiveVariablesIn(description)];
  if (rc !== HAS_CHANGES) {
    return { lines: [], finding: findingOf(await outputsIn(statePath, program)), mask, secrets };
  }

  if (!spec.allowDestroy) refuseDestruction(doomedIn(description));
  const lines = diffLines(mask((await program.ask("show", [planPath])).stdout));
  return { lines, finding: findingOf(foreseenOutputs(description)), mask, secrets };
}

async function apply(
  { workspace, program }: Session,
  planned: Plan,
  statePath: string,
): ReturnType<Proposal["carryOut"]> {
  const { lines, mask } = planned;
  if (lines.length === 0) return planned;
  const failure = await program.apply([`-state=${statePath}`, NO_BACKUP, workspace.pathOf("plan")]);
  if (!failure) return { lines, finding: findingOf(await outputsIn(statePath, program)) };
  const problem = { ...failure, message: mask(failure.message) };
  return { lines, finding: { values: new Map(), problem } };
}

async function outputsIn(statePath: string, program: Program): Promise<Outputs> {
  const outputs: Outputs = { open: new Map(), sensitive: new Map() };
  const all = readJson((await program.ask("output", ["-json", `-state=${statePath}`])).stdout);
  for (const [name, output] of isMap(all) ? all : []) {
    if (!isMap(output)) continue;
    const among = output.get("sensitive") === false ? outputs.open : outputs.sensitive;
    among.set(name, output.get("value") ?? null);
  }
  return outputs;
}

function findingOf({ open, sensitive, isPartial }: Outputs): Finding {
  const doubt = isPartial ? "depends on an output that is known only after the apply" : undefined;
  const values: ValueMap = new Map([
    ["outputs", partlyKnown(open, doubt)],
    [SENSITIVE_OUTPUTS, partlyKnown(sensitive, doubt)],
  ]);
  return { values };
}

/** OpenTofu would make "1.1" of the number 1.10, but makes the right number of the text "1.10". */
function asTyped(value: Value): Value {
  if (Array.isArray(value)) return value.map(asTyped);
  if (isMap(value)) return new Map([...value].map(([key, part]) => [key, asTyped(part)]));
  return value instanceof Numeral && /^-?\d+(\.\d+)?$/.test(value.text) ? value.text : value;
}
