import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { launch, ok, tend, TEND } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const ESCAPE = "\u001b";
const COLOUR = new RegExp(`${ESCAPE}\\[\\d+m`);

test.each([
  [["aply"], 2, 'tend: unknown command "aply"\n  Did you mean "apply"?'],
  [["apply"], 2, "--filename"],
  [["get", "nodes", "-o", "xml"], 2, "json"],
  [["apply", "-f", "/nonexistent.yaml"], 2, "does not exist"],
  [["-o", "json", "get", "nodes"], 1, "tend dev up"],
  [["dev", "kill", "n1", "--dir", "/nonexistent"], 2, "tend dev up"],
])("tend %j exits %i with a remedy and no stack trace", async (args, status, remedy) => {
  const ended = await tend(args);
  expect(ended).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(remedy) });
  expect(ended.stderr).not.toMatch(/^\s+at /m);
});

test("bad input is reported ahead of a cluster that cannot be reached", async () => {
  const input = manifest("TaskBook", "t", { steps: [{ fiel: {} }] });
  expect(await tend(["apply", "-f", "-"], { input })).toMatchObject({ status: 2 });
});

describe("a run's output", () => {
  const cluster = useCluster("--nodes", "2");

  /** Applies a TaskBook that waits at a gate, under a pseudo-terminal. */
  function applyOnTerminal(name: string, env: NodeJS.ProcessEnv) {
    const gate = join(temporaryFolder(), "gate");
    const steps = [
      { name: "wait here", shell: `until [ -e ${gate} ]; do sleep 0.05; done`, timeout: "1m" },
    ];
    const file = join(
      temporaryFolder({ "t.json": manifest("TaskBook", name, { target: { all: true }, steps }) }),
      "t.json",
    );
    const command = `stty cols 100 rows 30; '${process.execPath}' '${TEND}' apply -f '${file}'`;
    const session = launch("script", ["-qec", command, "/dev/null"], {
      env: { TEND_CONFIG: cluster.config, TERM: "xterm", SHELL: "/bin/sh", ...env },
    });
    return { ...session, open: () => writeFileSync(gate, "") };
  }

  test("on a terminal shows the step of each node, whichever peer it talks to", async () => {
    const { output, ended, open } = applyOnTerminal("live", {});
    const shown = () => stripVTControlCharacters(output.stdout);
    await expect.poll(shown).toMatch(/n1 live .* wait here\s+. n2 live .* wait here/);
    open();
    expect(await ended).toMatchObject({ status: 0, stdout: expect.stringMatching(COLOUR) });
    expect(shown()).toContain("succeeded on 2 of 2 nodes");
  });

  test("has no colour under NO_COLOR", async () => {
    const { ended, open } = applyOnTerminal("plain", { NO_COLOR: "1" });
    open();
    const { stdout } = await ended;
    expect(stdout).toContain("n2 plain succeeded: 1 changed");
    expect(stdout).not.toMatch(COLOUR);
  });

  test("when piped is plain lines, even of text that holds escape codes", async () => {
    const path = join(temporaryFolder(), "{{ node.name }}");
    const steps = [{ name: `red ${ESCAPE}[31m`, file: { path, content: `${ESCAPE}[2J\n` } }];
    const input = manifest("TaskBook", "piped", { target: { all: true }, steps });
    const { stdout } = await ok(
      cluster.tend(["apply", "-f", "-", "--diff"], { input, env: { CI: "true" } }),
    );
    expect(stdout).toContain("n1 piped changed red [31m\n");
    expect(stdout).toContain("+\\u001b[2J\n");
    expect(stdout).not.toContain(ESCAPE);
  });
});
