// Facts, which Ansible spells `ansible_os_family` or `ansible_facts.os_family`.
import { isFactName, isShareable } from "../../../engine/facts/index.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import type { Knowledge } from "../knowledge.ts";
import { type Code, entry, tested, tight } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { accessOf, appliedName, literalText, wordsOf } from "./shapes.ts";
import { childrenOf, isExpression } from "./source.ts";

const PREFIX = "ansible_";
const MISSING =
  /^(?:devices|device_links|lvm|fibre_channel_wwn|iscsi_iqn|hostnqn|form_factor|is_chroot|system_capabilities\w*|distribution_file_\w+|selinux_python_present|discovered_interpreter_python)$/;
const INTERFACE = /^(?:lo|(?:en[opsx]|wl[a-z])\d\w*|[a-z]+\d+(?:_\d+)?)$/;
const OF_INTERFACES = wordsOf("ipv4 ipv6 ipv4_secondaries macaddress mtu device active");

/** The fact that a variable such as `ansible_eth0` is, if it is one. `node` reads the variable. */
export function factBehind(name: string, node?: Expr, rewriter?: Rewriter): string | undefined {
  if (!name.startsWith(PREFIX)) return undefined;
  const fact = name.slice(PREFIX.length);
  if (isFactName(fact) || MISSING.test(fact)) return fact;
  if (rewriter?.knowledge.isDefined(name)) return undefined;
  const parent = node && rewriter?.parentOf(node);
  const field = (parent && accessOf(parent)?.name) ?? "";
  return INTERFACE.test(fact) || OF_INTERFACES.has(field) ? fact : undefined;
}

/** The name under which a task such as `package_facts` registers what was this fact. */
export function registerOfFact(fact: string): string | undefined {
  if (fact === "packages" || fact === "services") return `${fact.slice(0, -1)}_facts`;
  return /^getent_\w+$/.test(fact) ? fact : undefined;
}

/** Undefined unless the project has such a task. */
export function snapshotOf(fact: string, knowledge: Knowledge): Code | undefined {
  const register = registerOfFact(fact);
  if (register === undefined || !knowledge.isAssigned(register)) return undefined;
  return entry(register, register === fact ? "entries" : fact);
}

/** `owner` is `facts`, or those of another node. */
export function factOf(owner: string, fact: string, node: Expr, rewriter: Rewriter): Code {
  if (fact === "distribution_file_variety") {
    rewriter.differs(
      node,
      `"${fact}" is now "os_family", which is the same on Debian, Ubuntu and Red Hat`,
    );
    return entry(owner, "os_family");
  }
  const name = fact === "local" || fact === "ansible_local" ? "local_ansible" : fact;
  if (owner !== "facts" && !isShareable(name)) {
    return rewriter.gap(node, `a node does not show its fact "${name}" to others`);
  }
  if (MISSING.test(fact)) {
    const reason = `tend does not have the fact "${fact}"`;
    if (!rewriter.isGuarded(node)) return rewriter.gap(node, reason);
    rewriter.differs(node, `${reason}, so it is undefined`);
  }
  const snapshot = owner === "facts" ? snapshotOf(fact, rewriter.knowledge) : undefined;
  return snapshot ?? entry(owner, name);
}

/** For `ansible_facts.NAME`, `ansible_facts['NAME']` and `'NAME' in ansible_facts`. */
export function factsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename === "Compare") {
    const [[operator, map] = [], other] = node.rest;
    const snapshot = snapshotOf(literalText(node.first) ?? "", rewriter.knowledge);
    if (!snapshot || other || !rewriter.isName(map, "ansible_facts")) return undefined;
    return tested(`${snapshot.text} is ${operator === "in" ? "defined" : "undefined"}`);
  }
  const access = accessOf(node);
  if (access?.name === undefined || !rewriter.isName(access.target, "ansible_facts"))
    return undefined;
  return factOf(rewriter.text(access.target, "tight"), access.name, node, rewriter);
}

/** For a key such as `'ansible_' + nic`: the same without the prefix. Undefined for any other. */
export function withoutPrefix(key: Expr, rewriter: Rewriter): Code | undefined {
  const own = literalText(key);
  if (own !== undefined) {
    if (!own.startsWith(PREFIX)) return undefined;
    const written = rewriter.code(key);
    return { ...written, text: written.text.replace(PREFIX, "").replace(/^'' ~ /, "") };
  }
  const isJoined = key.typename === "Add" || key.typename === "Concat";
  if (isJoined && literalText(key.left) === PREFIX) return rewriter.code(key.right);

  const isFormatted =
    ["Mod", "Call", "Attribute"].includes(key.typename) ||
    ["format", "replace"].includes(appliedName(key, "Filter"));
  const [first] = isJoined || isFormatted ? childrenOf(key).filter(isExpression) : [];
  const rest = first && withoutPrefix(first, rewriter);
  if (first && rest) {
    const isFree = rest.binding !== "loose" || isJoined || rewriter.source.isBracketed(first);
    const text = isFree ? rest.text : `(${rest.text})`;
    return rewriter.copy(key, [{ ...rewriter.source.spanOf(first), text }]);
  }
  const guesses = guesserOf(rewriter.setting.site.importing).of(key);
  const isFact = guesses.length > 0 && guesses.every(({ sample }) => sample?.startsWith(PREFIX));
  return isFact ? tight(`${rewriter.text(key, "tight")}.removeprefix('${PREFIX}')`) : undefined;
}
