// `hostvars`. tend has other nodes' facts; their values from the inventory are written out by host.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { additionsOf } from "./additions.ts";
import { bound, type Code, entry, filtered, loose, quote, tight } from "./code.ts";
import { factBehind, factOf, withoutPrefix } from "./facts.ts";
import { variableNamedBy, variableOf } from "./names.ts";
import type { Rewriter } from "./rewriter.ts";
import { accessOf, appliedName, literalText } from "./shapes.ts";
import { groupNames } from "./specials.ts";

export const byHost = (name: string): string => `${name}_by_host`;

/** Where a host's variable is in tend: in which map by host, and under which keys there. */
type Whereabouts = [map: string, ...keys: string[]];

const OF_NODES = new Map<string, Whereabouts>([
  ["inventory_hostname", ["nodes", "name"]],
  ["group_names", ["nodes", "groups"]],
  ["ansible_facts", ["nodes", "facts"]],
]);

/** Undefined for what the host has set or registered, which only it knows. */
function whereaboutsOf(name: string, node: Expr, rewriter: Rewriter): Whereabouts | undefined {
  const { knowledge } = rewriter;
  const fact = factBehind(name, node, rewriter);
  if (fact !== undefined) return ["nodes", "facts", fact];
  if (/^ansible_(?:ssh_)?host$/.test(name) && knowledge.hosts.size === 0) {
    rewriter.differs(node, `"${name}" is now the node's address`);
    return ["nodes", "address"];
  }
  const known = OF_NODES.get(name);
  if (known || knowledge.isAssigned(name)) return known;

  additionsOf(rewriter.setting.site).ofHosts.add(name);
  const message = `other hosts' values of "${name}" are read from "${byHost(name)}" in variables.yaml, which must be kept in step with the inventory`;
  rewriter.differs(node, message);
  return [byHost(name)];
}

function unshared(name: string, node: Expr, rewriter: Rewriter): Code {
  const reason = `a node cannot read the "${name}" that another has set or registered; share it with "once" and "node"`;
  return rewriter.gap(node, reason);
}

/** `host` is an expression that yields a host's name. */
export function variableOfHost(host: string, name: string, node: Expr, rewriter: Rewriter): Code {
  if (name === "groups") return tight(name);
  if (name === "group_names") return groupNames(`nodes[${host}]`, node, rewriter);
  if (name === "inventory_hostname_short") return tight(`nodes[${host}].name.split('.')[0]`);
  const [map, first, fact] = whereaboutsOf(name, node, rewriter) ?? [];
  if (map === undefined) {
    const own = variableOf(name, node, rewriter)?.text ?? name;
    const operand = /^[\w.'[\]]+$/.test(host) ? host : `(${host})`;
    return loose(`${own} if ${operand} == node.name else ${unshared(name, node, rewriter).text}`);
  }
  const ofHost = first === undefined ? tight(`${map}[${host}]`) : entry(`${map}[${host}]`, first);
  return fact === undefined ? ofHost : factOf(ofHost.text, fact, node, rewriter);
}

/** For `hostvars[HOST]`, followed by a name or by `key`. */
function read(
  of: Expr,
  name: string | undefined,
  key: Expr | undefined,
  node: Expr,
  rewriter: Rewriter,
): Code | undefined {
  const access = accessOf(of);
  if (!access || !rewriter.isName(access.target, "hostvars")) return undefined;
  if (rewriter.isName(access.key, "inventory_hostname") && rewriter.setting.host === undefined) {
    if (name !== undefined)
      return (
        variableOf(name, node, rewriter) ?? (/^\w+$/.test(name) ? tight(name) : entry("vars", name))
      );
    return key && (variableNamedBy(key, node, rewriter) ?? tight(`vars[${rewriter.text(key)}]`));
  }
  const host = access.key ? rewriter.text(access.key) : quote(access.name ?? "").text;
  if (name !== undefined) return variableOfHost(host, name, node, rewriter);
  const fact = key && withoutPrefix(key, rewriter);
  return fact && tight(`nodes[${host}].facts[${fact.text}]`);
}

/** For `extract(hostvars, KEYS)` and `map('extract', hostvars, KEYS)`. */
function extracted(node: Extract<Expr, { input: Expr }>, rewriter: Rewriter): Code | undefined {
  const { positional } = node.applied.args;
  const isMapped =
    appliedName(node, "Filter") === "map" && literalText(positional[0])?.endsWith("extract");
  if (!isMapped && appliedName(node, "Filter") !== "extract") return undefined;
  const [container, keys] = positional.slice(isMapped ? 1 : 0);
  if (!container || !keys || !rewriter.isName(container, "hostvars")) return undefined;

  const [first, ...others] = keys.typename === "List" ? keys.items : [keys];
  const [name, fact] = [literalText(first), first && withoutPrefix(first, rewriter)];
  if (name === undefined && !fact) return undefined;
  const [map, ...path] =
    name === undefined ? ["nodes", "facts"] : (whereaboutsOf(name, node, rewriter) ?? []);
  if (map === undefined) return unshared(name ?? "", node, rewriter);
  const all = [
    ...path.map((key) => quote(key).text),
    ...(name === undefined && fact ? [fact.text] : []),
    ...others.map((key) => rewriter.text(key)),
  ];
  const { source } = rewriter;
  const span = { from: source.outerSpanOf(container).from, to: source.outerSpanOf(keys).to };
  return rewriter.copy(node, [
    { ...span, text: all.length > 0 ? `${map}, [${all.join(", ")}]` : map },
  ]);
}

export function hostvarsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const access = accessOf(node);
  if (access) return read(access.target, access.name, access.key, node, rewriter);
  if (node.typename === "Filter") return extracted(node, rewriter);
  if (
    node.typename === "Call" &&
    node.callee.typename === "Attribute" &&
    node.callee.name === "get"
  ) {
    const [key, fallback] = node.args.positional;
    const value = read(node.callee.target, literalText(key), key, node, rewriter);
    const otherwise = value && fallback ? rewriter.text(fallback) : "none";
    return value && filtered(`${bound(value, "filtered")} | default(${otherwise})`);
  }
  if (!rewriter.isName(node, "hostvars")) return undefined;
  if (isOnlyForNames(node, rewriter)) return tight("nodes");
  additionsOf(rewriter.setting.site).needsHostvars = true;
  const message =
    '"hostvars" is a variable in variables.yaml, with the facts and inventory values that templates name, and nothing that a host has set or registered';
  rewriter.differs(node, message);
  return undefined;
}

/** Whether `hostvars` is only asked which hosts there are. */
function isOnlyForNames(node: Expr, rewriter: Rewriter): boolean {
  const parent = rewriter.parentOf(node);
  if (parent?.typename === "Attribute" && parent.name === "keys") return true;
  if (parent && accessOf(parent)?.target === node) {
    return /^(?:un)?defined$/.test(appliedName(rewriter.parentOf(parent), "Test"));
  }
  const isSearched = parent?.typename === "For" || parent?.typename === "Compare";
  return isSearched || ["list", "length", "sort"].includes(appliedName(parent, "Filter"));
}

/** In a value that is written out for one host, names are that host's. */
export function otherHostRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const { host } = rewriter.setting;
  if (host === undefined || node.typename !== "Symbol" || rewriter.binds(node.value))
    return undefined;
  const name = node.value;
  if (name === "inventory_hostname") return quote(host);
  const isOfHost =
    OF_NODES.has(name) ||
    /^(?:inventory_hostname_short|ansible_host)$/.test(name) ||
    factBehind(name, node, rewriter) !== undefined ||
    rewriter.knowledge.hosts.get(host)?.has(name) === true;
  return isOfHost ? variableOfHost(quote(host).text, name, node, rewriter) : undefined;
}
