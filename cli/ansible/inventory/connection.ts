// Variables that tell Ansible how to reach a host. A node's daemon needs none of them.
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, textOf } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { END, remarkAt, setRemark, type Remark } from "../remarks.ts";
import { withoutConnectionPasswords } from "../vault/connection-passwords.ts";
import { mapAt } from "./entries.ts";

const CONNECTION =
  /^ansible_(?:host|port|user|connection|timeout|pipelining|private_key(?:_file)?|pass(?:word)?|host_key_checking|remote_tmp|shell_(?:type|executable)|\w+_interpreter|(?:become|sudo|su)(?:_\w+)?|(?:ssh|scp|sftp|paramiko|winrm|psrp|httpapi|docker)_\w+)$/;

/** Leaves out those that no template reads, and seals the passwords among the others. */
export function withoutConnection(variables: Sourced, site: Site): Sourced {
  const { knowledge, report, vault } = site.importing;
  const dropped = variables
    .entries()
    .filter(([name]) => CONNECTION.test(name) && !knowledge.isMentioned(name));
  // A template that the first pass has yet to meet may read them.
  for (const [name] of dropped) knowledge.define(name, "");
  const [first] = dropped;
  if (first) {
    const names = dropped.map(([name]) => name).join(", ");
    const message = `left out ${names}: nothing connects to a node, whose own daemon runs the steps${caveatOf(variables)}`;
    report.note("difference", first[1].keyAt, message);
  }

  const gone = new Set(dropped.map(([name]) => name));
  const kept = variables
    .entries()
    .filter(([name]) => !gone.has(name))
    .map(([name, part]): [string, Sourced] => [name, vault.hideIfPassword(name, part)]);
  const result = mapAt(kept, variables.at);
  for (const slot of [...kept.map(([name]) => name), END]) {
    if (!isMap(variables.value) || !isMap(result.value)) break;
    setRemark(result.value, slot, withoutPasswords(remarkAt(variables.value, slot)));
  }
  return result;
}

export function withoutPasswords(remark: Remark | undefined): Remark | undefined {
  const [before, beside] = [remark?.before, remark?.beside].map(
    (text) => text && withoutConnectionPasswords(text),
  );
  return remark && { ...remark, before, beside };
}

function caveatOf(variables: Sourced): string {
  const user = textOf(variables.get("ansible_become_user")?.value) ?? "root";
  return user === "root" ? " as root" : ' as root; for another user, give them "runAs"';
}
