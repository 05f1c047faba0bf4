// Each test has a small disk of its own, in a user namespace.
import { expect, test } from "vitest";
import { launch, ok, ROOT, TEND, TEND_ENVIRONMENT } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

function withSmallDisk(disk: string, command: string[]) {
  const script = 'mount -t tmpfs -o size=2m none "$0" && exec "$@"';
  const args = ["--map-root-user", "--mount", "sh", "-c", script, disk, ...command];
  return launch("unshare", args, { cwd: ROOT, env: TEND_ENVIRONMENT }).ended;
}

test("the embedded store refuses writes while its disk is full, and then goes on", async () => {
  const disk = temporaryFolder();
  const script = `import { rmSync, writeFileSync } from "node:fs";
    import { openEmbeddedStore } from "./daemon/store/embedded-store.ts";
    const store = await openEmbeddedStore("${disk}");
    const put = (key) => store
      .commit({ guards: [], operations: [{ kind: "put", key, value: Buffer.alloc(200_000) }] })
      .then(() => "stored", (error) => error.message + " " + error.remedy);
    const outcomes = [await put("before")];
    try { writeFileSync("${disk}/filling", Buffer.alloc(4_000_000)); } catch {}
    outcomes.push(await put("a"), ...(await Promise.all([put("b"), put("c")])));
    rmSync("${disk}/filling");
    outcomes.push(await put("after"));
    const { entries } = await store.list("");
    await store.close();
    console.log(JSON.stringify({ outcomes, keys: entries.map(({ key }) => key) }));`;
  const node = [process.execPath, "--import=tsx", "--input-type=module", "--eval", script];

  const { stdout } = await ok(withSmallDisk(disk, node));

  const refused = expect.stringMatching(`^cannot write the store in ${disk} .*has room`);
  expect(JSON.parse(stdout)).toEqual({
    outcomes: ["stored", refused, refused, refused, "stored"],
    keys: ["after", "before"],
  });
});

test("a journal that cannot grow fails the step, with an error on a line of its own", async () => {
  const disk = temporaryFolder();
  const folder = temporaryFolder({
    "a.yaml": `apiVersion: v1alpha
kind: TaskBook
metadata: {name: a}
spec:
  steps:
    - shell: "cat /dev/zero > ${disk}/filling || true"
    - file: {path: "{{ folder }}/made", content: "{{ range(9000) | join }}"}`,
  });
  const flags = ["--local", "--state-dir", disk, "--var", `folder=${folder}`];

  const ended = await withSmallDisk(disk, [
    process.execPath,
    TEND,
    "apply",
    "-f",
    folder,
    ...flags,
  ]);

  expect(ended.status).toBe(1);
  expect(ended.stderr).toMatch(/^\S*a\.yaml:7:7: cannot write the journal .*no space left/im);
});
