// What every module that writes a file must do, where only root can see it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ALL, EDITORS, FILES, NEW, OLD, type Editor } from "../modules/editors.ts";
import { offerPackages } from "./support/apt-repository.ts";
import { EXCHANGE, useHost } from "./support/host.ts";

const host = useHost();
const SITE = "http://127.0.0.1:8000/";
const IN_PLACE = ALL.filter((editor) => editor !== "download" && editor !== "archive");

beforeAll(async () => {
  const answer = `(_, response) => response.end(${JSON.stringify(NEW)})`;
  const server = `require("node:http").createServer(${answer}).listen(8000, "127.0.0.1")`;
  writeFileSync(join(host.exchange, "site.cjs"), server);
  await host.sh(`systemd-run --quiet "$(command -v node)" ${EXCHANGE}/site.cjs`);
  await host.apply("steps: [{waitFor: {port: 8000, timeout: 30s}}]");
});

/** Gives each editor a folder of its own, with `OLD` in `f`, and runs `script` there. */
async function prepare(name: string, script: string) {
  const inEach = (each: string, editors = ALL) =>
    Promise.all(editors.map((it) => host.sh(`mkdir -p /srv/${name}/${it}; cd "$_"; ${each}`)));
  await inEach(`printf '${OLD}' > f; ${script}`);
  const spec = (more = "", editors = ALL) => {
    const stepOf = (it: Editor) => EDITORS[it]({ folder: `/srv/${name}/${it}`, more, url: SITE });
    return `steps: [${editors.map((it) => `{${stepOf(it)}, ignoreErrors: true}`).join(", ")}]`;
  };
  const expectEach = async (each: string, output: string, editors = ALL) =>
    expect(await inEach(each, editors)).toEqual(editors.map(() => output));
  const expectFailures = async (steps: string, message: RegExp) => {
    const report = await host.apply(steps, { files: FILES, name });
    const problems = report.steps.map(({ problem }) => `${problem?.message} ${problem?.remedy}`);
    expect(problems).toEqual(report.steps.map(() => expect.stringMatching(message)));
  };
  const converge = (steps: string) => host.converge(steps, { files: FILES, name });
  return { spec, expectEach, expectFailures, converge };
}

test("an edit keeps another owner, the mode, an ACL and extended attributes", async () => {
  const { spec, converge, expectEach } = await prepare(
    "kept",
    "chown 4242:4243 f; chmod 640 f; setfacl -m u:4244:r f; setfattr -n trusted.a -v b f",
  );
  await converge(spec());
  await expectEach(
    "grep k=2 f; stat -c '%u %g %a' f; getfacl -cn f | grep 4244; getfattr --only-values -n trusted.a f",
    "k=2\n4242 4243 640\nuser:4244:r--\nb",
  );
});

test("the set-user-id bit survives a change of owner", async () => {
  const { spec, converge, expectEach } = await prepare("setuid", "");
  await converge(spec("mode: 4755, owner: 4242"));
  await converge(spec("mode: 4755, owner: 4243"));
  await expectEach("stat -c '%u %a' f", "4243 4755\n");
});

test("a file that is a mount point names inPlace, which keeps the inode", async () => {
  const { spec, converge, expectEach, expectFailures } = await prepare(
    "mounted",
    "cp f source; mount --bind source f",
  );
  await expectFailures(spec(), /is a mount point.*inPlace/);
  await expectEach("ls -A; cat f", `f\nsource\n${OLD}`);
  await converge(spec("inPlace: true", IN_PLACE));
  await expectEach("grep k=2 source", NEW, IN_PLACE);
});

test("a full disk leaves the old file whole, and nothing beside it", async () => {
  const { spec, expectEach, expectFailures } = await prepare(
    "full",
    `mount -t tmpfs -o size=4k none "$PWD"; printf '${OLD}' > "$PWD/f"`,
  );
  await expectFailures(spec(), /no space left.*Free some space/);
  await expectEach("ls -A; cat f", `f\n${OLD}`);
});

test("a secret whose change of owner fails leaves the old file, and no copy", async () => {
  const { spec, expectEach } = await prepare("unowned", "chmod 600 f");
  const taskBook = host.taskBook(spec("mode: 600, owner: 4242"), { files: FILES, name: "unowned" });
  const unable = "setpriv --bounding-set=-chown --inh-caps=-chown";
  const output = await host.sh(`${unable} tend apply --local -o json -f ${taskBook}`);
  expect(output.match(/operation not permitted, fchown/g)).toHaveLength(ALL.length);
  await expectEach("ls -A; stat -c '%u %a' f; cat f", `f\n0 600\n${OLD}`);
});

test("new content is private until it has its owner, and on the disk before its name", async () => {
  const { spec } = await prepare("traced", "");
  const taskBook = host.taskBook(spec("mode: 640, group: 4242"), { files: FILES, name: "traced" });
  const calls = "openat,fchown,fchmod,fsync,?rename,?renameat,renameat2";
  await host.sh(`strace -fy -o /run/trace -e 'trace=${calls}' tend apply --local -f ${taskBook}`);
  const trace = (await host.sh("cat /run/trace")).split("\n");
  for (const editor of ALL) {
    const steps = [
      /O_CREAT\|O_EXCL.*, 0600/,
      /fchown\(.*\.tmp>, 0, 4242/,
      /fchmod\(.*\.tmp>, 0640/,
      /fsync\(.*\.tmp>/,
      /rename.*\.tmp", .*\/f"/,
      /fsync\(.*\/traced\/\w+>/,
    ];
    const own = trace.filter((call) => call.includes(`/srv/traced/${editor}`));
    const order = own.map((call) => steps.findIndex((step) => step.test(call)));
    expect(order.filter((it) => it >= 0).join(), editor).toMatch(/^0,1,2,3,4,5/);
    const modes = own.flatMap((call) => /fchmod\(.*\.tmp>, (\d+)/.exec(call)?.[1] ?? []);
    expect(new Set(modes.slice(0, -1)), editor).toEqual(new Set(["0600"]));
  }
});

test("archives from the real xz, zstd, bzip2 and zip unpack, and cut ones do not", async () => {
  const names = ["a.tar.xz", "a.tar.zst", "a.tar.bz2", "a.zip"];
  await host.sh(`mkdir -p /srv/packed/in/bin; cd /srv/packed
    seq 99999 > in/bin/é; chmod +x in/bin/é; ln -s bin/é in/link
    for name in ${names.join(" ")}; do
      if [ $name = a.zip ]; then zip -qry $name in; else tar -caf $name in; fi
      head -c -9 $name > cut-$name
    done`);
  const spec = (prefix: string) => `steps:
    - archive: {path: "/srv/${prefix}{{ item }}", from: "/srv/packed/${prefix}{{ item }}", owner: daemon}
      loop: [${names.join()}]
      ignoreErrors: true`;
  await host.converge(spec(""), { name: "packed" });
  for (const name of names) {
    const script = `cd /srv/${name}; diff -r --no-dereference in ../packed/in; test -x in/link`;
    expect(await host.sh(`${script}; find . ! -user daemon`)).toBe("");
  }
  const { steps } = await host.apply(spec("cut-"), { name: "cut" });
  expect(steps.map(({ problem }) => problem?.message)).toEqual(
    names.map(() => expect.stringMatching(/^cannot unpack/)),
  );
});

test("git runs as a checkout's owner, so its hooks never run as root", async () => {
  await host.sh(`install -d -o daemon /srv/origin; cd /srv/origin; echo 1 > f
    export HOME=/srv; git="setpriv --reuid=daemon git -c user.name=a -c user.email=a@example.com"
    $git init -q; $git add f; $git commit -qm 1; $git tag v1; echo 2 > f; $git commit -qam 2`);
  const spec = (more: string) => `steps: [{git: {path: /srv/code, url: /srv/origin, ${more}}}]`;
  await host.converge(spec("owner: daemon, ref: v1"), { name: "code" });
  await host.write("/srv/code/.git/hooks/post-checkout", "#!/bin/sh\nid -un > who\n");
  await host.sh("chmod +x /srv/code/.git/hooks/post-checkout");
  await host.converge(spec(""), { name: "code" });
  expect(
    await host.sh("cd /srv/code; cat f who; find . ! -user daemon ! -name post-checkout"),
  ).toBe("2\ndaemon\n");
});

test("git goes over SSH with the given key, and only to a server that is known", async () => {
  await offerPackages(host, ["openssh-server"]);
  await host.sh(`apt-get install -y --no-install-recommends openssh-server
    mkdir -p "/srv/my keys" /root/.ssh; cd "/srv/my keys"; touch none
    ssh-keygen -q -t ed25519 -N "" -f key; cp key.pub /root/.ssh/authorized_keys
    echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" > known
    git init -q /srv/far; cd /srv/far; echo far > f; git add f
    git -c user.name=a -c user.email=a@example.com commit -qm 1`);
  const spec = (known: string) => `steps:
    - git:
        path: /srv/near
        url: root@127.0.0.1:/srv/far
        keyFile: /srv/my keys/key
        knownHosts: /srv/my keys/${known}`;
  const { problem } = await host.apply(spec("none"), { name: "near" });
  expect(problem?.message).toMatch("Host key verification failed");
  expect(await host.apply(spec("known"), { name: "near" })).toMatchObject({ changed: 1 });
  expect(await host.sh("cat /srv/near/f")).toBe("far\n");
});
