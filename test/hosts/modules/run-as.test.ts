import { beforeAll, expect, test } from "vitest";
import { useHost } from "../support/host.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();
beforeAll(() =>
  host.sh(`groupadd crew; useradd --create-home --groups crew app
    mkdir /srv/crew; chgrp crew /srv/crew; chmod 775 /srv/crew
    echo private > /etc/private; chmod 600 /etc/private
    mkdir -p /srv/pack/d; echo a > /srv/pack/d/f; tar -C /srv/pack -cf /srv/pack.tar d`),
);

test("what the steps make is the user's, who runs their programs, and a revert takes it back", async () => {
  const { run } = await host.converge(`
steps:
  - runAs: app
    env: {WORD: hello}
    steps:
      - directory: {path: ~/a/b}
      - file: {path: ~/a/f, content: x, validate: "sh -c 'test $(id -un)$WORD = apphello' %s"}
      - link: {path: ~/a/l, target: f}
      - archive: {path: ~/a, from: /srv/pack.tar, trusted: true}
      - line: {path: /srv/crew/list, line: app, create: true}
      - {file: {path: /srv/crew/roots, content: x}, runAs: root}`);
  const owners = await host.sh("find ~app/a /srv/crew/* -printf '%u:%g\\n' | uniq -c");
  expect(owners.trim().split(/\s+/)).toEqual(["7", "app:app", "1", "root:root"]);

  expect(await host.report(["revert", run])).toMatchObject({ status: "succeeded" });
  expect(await host.sh("ls ~app /srv/crew")).toBe("/home/app:\n\n/srv/crew:\n");
});

test("a command has the user's groups and home, and root loads nothing that env names", async () => {
  const report = await host.apply(
    steps(
      "shell: 'echo $(id -Gn) $HOME', runAs: app, register: said",
      "command: /bin/true, runAs: app, env: {LD_DEBUG: files}, register: loaded",
      "log: \"{{ said.stdout }} {{ 'needed by /bin/true' in loaded.stderr }} {{ 'setpriv' in loaded.stderr }}\"",
    ),
  );
  expect(report.steps[2]?.log).toBe("app crew /home/app True False");
});

test("nothing is written that the user could not write, whatever links are in the way", async () => {
  await host.sh(`cd ~app; ln -s /etc/private soft; ln -s /etc etc; chown -h app soft etc
    ln /etc/private hard; ln -s /etc/private roots; mkdir -p own/theirs; touch own/theirs/f; chown app own`);
  const attempts = [
    "file: {path: /etc/new, content: x}",
    "file: {path: ~/soft, content: x}",
    "file: {path: ~/etc/new, content: x}",
    "file: {path: ~/copy, from: ~/soft}",
    "file: {path: ~/roots, content: x}",
    "file: {path: ~/hard, mode: 644}",
    "line: {path: ~/hard, line: x, mode: 644}",
    "link: {path: ~/mine, target: /etc/private, hard: true}",
    "archive: {path: /srv, from: /srv/pack.tar}",
    "directory: {path: ~/own, state: absent, recursive: true}",
  ];
  let failures: unknown[] = [];
  const written = await host.writesOf(async () => {
    failures = await failuresOf(host, ...attempts.map((it) => `${it}, runAs: app`));
  });

  const refusal = /may not change|belongs to a user who does not own|Permission denied/;
  expect(failures).toEqual(attempts.map(() => expect.stringMatching(refusal)));
  expect(written.filter((path) => !path.startsWith("/var/lib/tend"))).toEqual([]);
});
