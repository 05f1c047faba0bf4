// What Docker and podman say of a container.
import { Problem } from "../../../apis/problem.ts";
import { markOf, type ProcessMark } from "../../../modules/programs/mark.ts";
import { hasTool } from "../../../modules/system/tool-path.ts";
import { tryProgram } from "./programs.ts";

const ENGINES = ["podman", "docker"];

export interface Container {
  engine: string;
  id: string;
  /** Absent while it is stopped. */
  process?: ProcessMark;
}

/** Undefined if the engine knows no such container. Throws if it cannot say. */
export async function inspectContainer(
  engine: string,
  name: string,
): Promise<Container | undefined> {
  const format = "{{.Id}} {{.State.Pid}}";
  const outcome = await tryProgram([
    engine,
    "container",
    "inspect",
    "--format",
    format,
    "--",
    name,
  ]);
  if (/no such (container|object)/i.test(outcome.complaint)) return undefined;
  const [, id, digits] = /^([\da-f]{64}) (\d+)$/.exec(outcome.stdout.trim()) ?? [];
  if (id === undefined) {
    const message = `${engine} cannot say: ${outcome.complaint}`;
    throw new Problem({
      code: "Environment",
      message,
      remedy: `See that ${engine} works for root.`,
    });
  }
  return { engine, id, process: markOf(Number(digits)) };
}

/** In whichever engine runs it. */
export async function findRunning(name: string): Promise<Required<Container>> {
  const engines = ENGINES.filter(hasTool);
  const troubles: string[] = engines.length === 0 ? ["neither Docker nor podman is installed"] : [];
  let isStopped = false;
  for (const engine of engines) {
    const found = await inspectContainer(engine, name).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
      troubles.push(error.message);
    });
    if (found?.process) return { ...found, process: found.process };
    isStopped ||= found !== undefined;
  }
  if (isStopped) {
    const message = `containerId: the container "${name}" is not running`;
    throw new Problem({ code: "Conflict", message, remedy: "Start it first." });
  }
  const message = [`containerId: there is no container "${name}"`, ...troubles].join("; ");
  throw new Problem({
    code: "NotFound",
    message,
    remedy: "Give the name or id of one that root runs.",
  });
}
