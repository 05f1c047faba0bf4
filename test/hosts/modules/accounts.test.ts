import { expect, test } from "vitest";
import { ED25519, OTHER_ED25519 } from "../../modules/support/keys.ts";
import { useHost } from "../support/host.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();
const HASH = "$6$pepper$" + "a1B2".repeat(21) + "xy";
const OTHER_HASH = HASH.replace("pepper", "nutmeg");

const failureOf = async (...lines: string[]) =>
  (await host.apply(steps(...lines))).problem?.message;
const passwordOf = async (name: string) => (await host.sh(`getent shadow ${name}`)).split(":")[1];

test("a group, its user, a folder of theirs and a key are planned on a bare host", async () => {
  const { plan } = await host.converge(
    steps(
      "group: {name: shop}",
      "user: {name: ada, groups: [shop, adm], shell: /bin/bash, comment: -Ada L}",
      "user: {name: shop, system: true, group: shop, home: /srv/homes/shop}",
      "directory: {path: /srv/shop, owner: ada, group: shop, mode: 0750}",
      "line: {path: /home/ada/.profile, line: umask 027}",
      `authorizedKey: {user: ada, key: ${ED25519} ada@laptop}`,
    ),
  );
  expect(plan).toMatchObject({ changed: 6, unknown: 0 });
  expect(plan.steps[3]?.diff).toBe("new directory /srv/shop (mode 0750, owner ada, group shop)\n");
  expect(await host.sh("id -Gn ada; getent passwd ada | cut -d: -f5-")).toBe(
    "ada adm shop\n-Ada L:/home/ada:/bin/bash\n",
  );
  expect(Number(await host.sh("id -u shop"))).toBeLessThan(1000);
  expect(await host.sh("cd ~ada; stat -c '%a %U:%G' . .bashrc .ssh .ssh/*")).toBe(
    "755 ada:ada\n644 ada:ada\n700 ada:ada\n600 ada:ada\n",
  );
  expect(await host.sh("ssh-keygen -lf ~ada/.ssh/authorized_keys")).toContain("ada@laptop");
  await host.sh("pwck -qr; grpck -r");
});

test("ensuring a user who exists runs no empty usermod, and leaves its groups alone", async () => {
  await host.sh("useradd -M -G adm,mail -s /bin/dash bo");
  await host.sh("ln -s /bin/false /usr/local/sbin/usermod");
  const written = await host.writesOf(async () => {
    expect(await host.apply(steps("user: {name: bo}"))).toMatchObject({ changed: 0, unchanged: 1 });
  });
  expect(written.filter((path) => /etc|home/.test(path))).toEqual([]);
  await host.sh("rm /usr/local/sbin/usermod");

  const added = await host.converge(steps("user: {name: bo, groups: news}"));
  expect(added.steps[0]?.diff).toBe("groups of bo: adm,mail -> adm,mail,news\n");
  await host.converge(steps("user: {name: bo, groups: [mail], exactGroups: true}"));
  expect(await host.sh("id -Gn bo; getent passwd bo | cut -d: -f7; ls -d ~bo || true")).toBe(
    "bo mail\n/bin/dash\n",
  );
});

test("a password reaches the shadow file, but no diff and no command line", async () => {
  await host.sh(`for tool in useradd usermod chpasswd chage; do
    printf '#!/bin/sh\necho "$@" >>/run/words\nexec /usr/bin/env PATH=/usr/sbin:/usr/bin %s "$@"\n' $tool >/usr/local/sbin/$tool
    chmod +x /usr/local/sbin/$tool
  done`);
  const reports = [
    await host.converge(steps(`user: {name: cy, password: "${HASH}", passwordMaxDays: 90}`)),
    await host.converge(steps(`user: {name: cy, password: "${OTHER_HASH}", expires: 2040-02-29}`)),
  ];
  expect(await passwordOf("cy")).toBe(OTHER_HASH);
  expect(reports[1]?.steps[0]?.diff).toContain("password of cy: set -> another\n");
  expect(await host.sh("chage -l cy")).toMatch(/Feb 29, 2040[^]*Maximum.*: 90/);

  const words = await host.sh("cat /run/words; rm /usr/local/sbin/{user,ch}*");
  expect(words).toContain("--encrypted");
  expect(words + JSON.stringify(reports)).not.toContain("a1B2");
});

test("locking keeps the hash, and unlocking never leaves an empty password", async () => {
  await host.converge(
    steps(
      `user: {name: di, password: "${HASH}", passwordLocked: true}`,
      `user: {name: di, password: "${OTHER_HASH}", updatePassword: onCreate}`,
      "user: {name: ed, passwordLocked: false}",
    ),
  );
  expect([await passwordOf("di"), await passwordOf("ed")]).toEqual([`!${HASH}`, "!"]);
});

test("removing a user takes its own group, and its home only if told", async () => {
  await host.sh("useradd -m fay; useradd -m gus; usermod -aG gus daemon; touch ~fay/a ~gus/a");
  await host.converge(
    steps(
      `authorizedKey: {user: fay, key: ${ED25519}, state: absent}`,
      "user: {name: fay, state: absent, removeHome: true}",
      "user: {name: gus, state: absent}",
    ),
  );
  expect(await host.sh("getent group fay gus | cut -d: -f1; ls -d /home/{fay,gus}/a || true")).toBe(
    "gus\n/home/gus/a\n",
  );
});

test("what would harm other accounts is refused", async () => {
  const failures = await failuresOf(
    host,
    "user: {name: hal, uid: 1}",
    "user: {name: hal, groups: [nowhere]}",
    "user: {name: root, state: absent}",
    "user: {name: sync, state: absent, removeHome: true}",
    "group: {name: daemon, state: absent}",
  );
  expect(failures).toEqual([
    '"hal" cannot have the id 1, which the user "daemon" has',
    'there is no group "nowhere"',
    "the host cannot do without root",
    '/bin holds the home of "bin" too',
    '"daemon" is the primary group of the user "daemon"',
  ]);
  expect((await host.attempt("getent group hal")).status).toBe(2);
});

test("an account from a directory service is present, is never changed, and keeps its id", async () => {
  const uid = Number(await host.sh("useradd -M ian; id -u ian")) + 1;
  await host.write("/run/userdb/jo.user", JSON.stringify({ userName: "jo", uid, gid: 100 }));
  await host.sh(`ln -s jo.user /run/userdb/${uid}.user; getent passwd jo`);

  expect(await host.converge(steps("user: {name: jo}", "user: {name: kim}"))).toMatchObject({
    changed: 1,
  });
  expect(Number(await host.sh("id -u kim"))).toBe(uid + 1);
  expect(await failureOf("user: {name: jo, shell: /bin/sh}")).toContain("directory service");
  expect(await failureOf("user: {name: jo, state: absent}")).toContain("directory service");
});

test("keys are known by their material, and exclusive ones push out the rest", async () => {
  await host.sh("useradd -m lu; install -d -o lu -m 777 ~lu/.ssh");
  const path = "/home/lu/.ssh/authorized_keys";
  const restricted = `command="echo ${ED25519}" ${OTHER_ED25519} b`;
  await host.write(path, `# keys\n${ED25519} old\n${restricted}\nno-pty ${ED25519} twice`);

  await host.converge(
    steps(`authorizedKey: {user: lu, key: ${ED25519}, options: [restrict, 'from="a,b"']}`),
  );
  const kept = `# keys\nrestrict,from="a,b" ${ED25519} old\n`;
  expect(await host.sh(`cat ${path}; stat -c %a ~lu/.ssh`)).toBe(`${kept}${restricted}\n755\n`);

  await host.converge(steps(`authorizedKey: {user: lu, key: [${ED25519} new], exclusive: true}`));
  expect(await host.sh(`cat ${path}`)).toBe(`# keys\n${ED25519} new\n`);
  await host.converge(steps(`authorizedKey: {user: lu, key: ${ED25519} other, state: absent}`));
  expect(await host.sh(`cat ${path}`)).toBe("# keys\n");
});

test("a link that a user left in its home leads nowhere", async () => {
  await host.sh("useradd -m mo; mkdir /srv/private; runuser -u mo -- ln -s /srv/private ~mo/.ssh");
  const step = `authorizedKey: {user: mo, key: ${ED25519}}`;
  expect(await failureOf(step)).toContain("/home/mo/.ssh is a link");

  await host.sh(`cd ~mo; rm .ssh
    runuser -u mo -- sh -c 'mkdir .ssh; ln -s /srv/private/keys .ssh/authorized_keys'`);
  expect(await failureOf(step)).toContain("authorized_keys is a link");
  expect(await host.sh("ls -A /srv/private")).toBe("");
});

test("a plan does not guess what getent would say of a user that it has not made", async () => {
  const { plan, steps: done } = await host.converge(
    steps(
      "user: {name: ned, shell: /bin/zhs}",
      "getent: {database: passwd, key: ned}, register: found",
      'log: "{{ found.home }}"',
    ),
  );
  expect(plan.steps[0]?.note).toContain("there is no /bin/zhs");
  expect(plan.steps[1]?.status).toBe("unknown");
  expect(done[2]?.log).toBe("/home/ned");
});
