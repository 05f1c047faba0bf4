// Renderings a second of the workload's template, beside Jinja2 and Ansible's Templar.
import { spawnSync } from "node:child_process";
import { compileTemplate, type Context, type Data } from "../../engine/template/index.ts";
import { median } from "./measure.ts";
import { JINJA_TEMPLATE, workloadOf } from "./workload.ts";

const UNUSED_COUNTS = [0, 100_000];
const ROUNDS = 5;
const ROUND_SECONDS = 0.3;
const USED = {
  service: "svc0",
  host: "n1",
  port: 8000,
  tier: "production",
  backends: workloadOf(100).backends,
};

// Each peer is used as its users use it: Jinja2 compiles once, and the Templar each time.
const PEERS = `
import json, statistics, sys, time
peer, source, variables, rounds, seconds = json.load(sys.stdin)
if peer == "Jinja2":
    from jinja2 import Environment
    template = Environment(trim_blocks=True, keep_trailing_newline=True).from_string(source)
    render = lambda: template.render(variables)
else:
    from ansible.template import Templar
    templar = Templar(None, variables=variables)
    render = lambda: templar.do_template(source, escape_backslashes=False)

def rate():
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        render()
        count += 1
    return count / elapsed

json.dump({"text": render(), "rate": statistics.median(rate() for _ in range(rounds))}, sys.stdout)
`;

interface Figure {
  text: string;
  rate: number;
}

function variablesWith(unused: number) {
  const extra = Array.from({ length: unused }, (_, index) => [`unused_${index}`, `value ${index}`]);
  return { ...Object.fromEntries(extra), ...USED };
}

function measureTend(variables: object): Figure {
  const values = new Map<string, Data>(Object.entries({ ...variables, port: BigInt(USED.port) }));
  const context: Context = {
    lookup: (name) => values.get(name),
    names: () => values.keys(),
    loadTemplate: () => undefined,
    filePaths: () => [],
    readFile: () => undefined,
  };
  const template = compileTemplate(JINJA_TEMPLATE, { at: undefined, isFile: true });
  const rates = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    let count = 0;
    // Taking the bytes makes V8 join the pieces, which it would otherwise put off.
    for (; performance.now() - start < ROUND_SECONDS * 1000; count++)
      Buffer.from(template.render(context));
    return (count * 1000) / (performance.now() - start);
  });
  return { text: template.render(context), rate: median(rates) };
}

/** Undefined if the peer is not installed. */
function measurePeer(peer: string, variables: object): Figure | undefined {
  const input = JSON.stringify([peer, JINJA_TEMPLATE, variables, ROUNDS, ROUND_SECONDS]);
  const { status, stdout, stderr, error } = spawnSync("/usr/bin/python3", ["-c", PEERS], {
    input,
    encoding: "utf8",
    timeout: 60_000,
  });
  if (status === 0) return JSON.parse(stdout);
  if (/ENOENT|ModuleNotFoundError/.test(`${error?.message} ${stderr}`)) return undefined;
  throw new Error(`${peer} failed: ${error?.message ?? stderr}`);
}

export function reportRendering() {
  console.log("\nMedian renderings a second.\n");
  console.log("| Unused variables | tend | Jinja2 | Ansible's Templar |");
  console.log("| --- | --- | --- | --- |");
  for (const unused of UNUSED_COUNTS) {
    const variables = variablesWith(unused);
    const own = measureTend(variables);
    const figures = [own, measurePeer("Jinja2", variables), measurePeer("Templar", variables)];
    if (figures.some((figure) => figure && figure.text !== own.text)) {
      throw new Error("a peer rendered other text than tend");
    }
    const cells = figures.map((figure) =>
      figure ? Math.round(figure.rate).toLocaleString("en-US") : "not installed",
    );
    console.log(`| ${unused.toLocaleString("en-US")} | ${cells.join(" | ")} |`);
  }
}
