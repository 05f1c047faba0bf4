import {
  chmodSync,
  chownSync,
  lchownSync,
  linkSync,
  readdirSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { getAttributeSync, listAttributesSync, setAttributeSync } from "@napi-rs/xattr";
import { expect, test } from "vitest";
import { statuses, treeOf, workbench } from "../engine/support/workbench.ts";

const ACL = "system.posix_acl_access";

/** user::rw- user:4242:r-- group::--- mask::r-- other::--- */
function aclWithReader() {
  const entries = [
    [0x01, 6, -1],
    [0x02, 4, 4242],
    [0x04, 0, -1],
    [0x10, 4, -1],
    [0x20, 0, -1],
  ] as const;
  const acl = Buffer.alloc(4 + 8 * entries.length);
  acl.writeUInt32LE(2);
  for (const [index, [tag, permissions, id]] of entries.entries()) {
    acl.writeUInt16LE(tag, 4 + 8 * index);
    acl.writeUInt16LE(permissions, 6 + 8 * index);
    acl.writeInt32LE(id, 8 + 8 * index);
  }
  return acl;
}

test("an edit keeps the owner, the mode, the ACL and extended attributes", async () => {
  const { apply, path, read } = workbench({ f: "a\n" });
  if (process.geteuid?.() === 0) chownSync(path("f"), 4243, 4244);
  setAttributeSync(path("f"), "user.origin", "here");
  setAttributeSync(path("f"), ACL, aclWithReader());
  const { uid, gid, mode, ino } = statSync(path("f"));

  await apply('steps: [{line: {path: "{{ root }}/f", line: b}}]');

  expect(read("f")).toBe("a\nb\n");
  expect(statSync(path("f"))).toMatchObject({ uid, gid, mode });
  expect(statSync(path("f")).ino).not.toBe(ino);
  expect(getAttributeSync(path("f"), "user.origin")?.toString()).toBe("here");
  expect(getAttributeSync(path("f"), ACL)).toEqual(aclWithReader());
});

test("an edit does not take on the directory's default ACL", async () => {
  const { apply, path, root } = workbench({ f: "a\n" });
  setAttributeSync(root, "system.posix_acl_default", aclWithReader());
  expect(statuses(await apply('steps: [{line: {path: "{{ root }}/f", line: b}}]'))).toBe("changed");
  expect(listAttributesSync(path("f"))).not.toContain(ACL);
});

test("a failed validation leaves the old file, and the candidate was private", async () => {
  const { apply, root } = workbench({ f: "old" });
  const before = treeOf(root);
  const report = await apply(`steps:
    - file: {path: "{{ root }}/f", content: new, mode: 600, validate: "sh -c 'stat -c %a %s; exit 3'"}`);
  expect(report.problem?.message).toMatch(/left as it was.*status 3\n600$/);
  expect(treeOf(root)).toEqual(before);
});

test("a link is not followed from one user's hands to another's file", async () => {
  const { apply, path, read } = workbench({ real: "old" });
  symlinkSync("real", path("link"));
  // Only root can make a link that is someone else's.
  const isRoot = process.geteuid?.() === 0;
  if (isRoot) lchownSync(path("link"), 4242, 4242);
  await apply('steps: [{file: {path: "{{ root }}/link", content: new}}]');
  expect(read("real")).toBe(isRoot ? "old" : "new");
});

test("inPlace keeps the inode", async () => {
  const { apply, path, read } = workbench({ f: "a long old text" });
  linkSync(path("f"), path("twin"));
  await apply('steps: [{file: {path: "{{ root }}/f", content: new, inPlace: true, mode: 600}}]');
  expect(read("twin")).toBe("new");
  expect(statSync(path("twin")).mode & 0o777).toBe(0o600);
});

// In a user namespace anyone can mount, and nobody can give a file away.
test("mounts, a full disk and a failed change of owner lose nothing", () => {
  const start = { mounted: "", source: "old", secret: "old", "tree/disk/.keep": "" };
  const { applyInChild, root, read, path } = workbench(start);
  chmodSync(path("secret"), 0o600);
  const spec = `steps:
    - shell: {cwd: "{{ root }}", run: "mount --bind source mounted && mount -t tmpfs -o size=4k none tree/disk && printf old > tree/disk/f"}
    - {file: {path: "{{ root }}/mounted", content: new}, ignoreErrors: true}
    - {file: {path: "{{ root }}/mounted", content: new, inPlace: true}}
    - {file: {path: "{{ root }}/secret", content: new, mode: 600, owner: 4242}, ignoreErrors: true}
    - {directory: {path: "{{ root }}/tree", state: absent, recursive: true}, ignoreErrors: true}
    - file: {path: "{{ root }}/tree/disk/f", content: "{{ 'x' * 9000 }}", inPlace: "{{ item }}"}
      loop: [false, true]
      ignoreErrors: true
    - shell: {cwd: "{{ root }}/tree/disk", run: 'test "$(ls -A) $(cat f)" = "f old"'}`;

  const { stdout, stderr } = applyInChild(spec, ["unshare", "--map-root-user", "--mount"]);
  expect(stderr).toBe("");
  const report = JSON.parse(stdout);

  expect(statuses(report)).toBe("changed failed changed failed failed failed failed changed");
  expect(report.steps[1].problem.remedy).toContain("inPlace");
  expect(report.steps[4].problem.message).toContain("is mounted at");
  expect(report.steps[5].problem.message).toContain("no space left");
  expect([read("source"), read("secret")]).toEqual(["new", "old"]);
  expect(readdirSync(root).sort()).toEqual(["mounted", "secret", "source", "tree"]);
});
