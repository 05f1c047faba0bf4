// Lookups. In Ansible they run on the controller, of which tend has none.
import { lookupsOf } from "../../../engine/template/lookups/index.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { refusalBy } from "./applications.ts";
import { bound, type Code, entry, filtered, quote, tight } from "./code.ts";
import { variableNamedBy } from "./names.ts";
import { fetched } from "./outside.ts";
import { password } from "./passwords.ts";
import { unreachable } from "./paths.ts";
import type { Rewriter } from "./rewriter.ts";
import { appliedName, keywordOf, literalText, type Lookup, lookupOf } from "./shapes.ts";
import { useOf } from "./uses.ts";

type Counterpart = (lookup: Lookup, node: Expr, rewriter: Rewriter) => Code | undefined;

const COUNTERPARTS = new Map<string, Counterpart>([
  ["vars", variable],
  ["file", encryptedFile],
  ["template", converted],
  ["env", environment],
  ["inventory_hostnames", hosts],
  ["password", password],
  ["pipe", fetched],
  ["lines", fetched],
  ["url", fetched],
]);
const OF_FILES = ["file", "template", "fileglob", "first_found"];

export function lookupsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const lookup = lookupOf(node);
  if (!lookup) return undefined;
  const { plugin, terms } = lookup;
  const counterpart = COUNTERPARTS.get(plugin)?.(lookup, node, rewriter);
  if (counterpart) return counterpart;

  const outside = OF_FILES.includes(plugin) && unreachable(plugin, terms, node, rewriter);
  if (outside) return outside;
  const reason = refusalBy(lookupsOf(), plugin);
  return reason === undefined ? undefined : rewriter.gap(node, reason);
}

function variable(
  { terms: [key, other], args, wantsList }: Lookup,
  node: Expr,
  rewriter: Rewriter,
): Code | undefined {
  const value = key && !other ? variableNamedBy(key, node, rewriter) : undefined;
  if (!value) return undefined;
  const fallback = keywordOf(args, "default");
  const code = fallback
    ? filtered(`${bound(value, "filtered")} | default(${rewriter.text(fallback)})`)
    : value;
  return wantsList ? tight(`[${code.text}]`) : code;
}

function encryptedFile(
  lookup: Lookup,
  _: Expr,
  { knowledge, setting }: Rewriter,
): Code | undefined {
  const { terms, args, wantsList } = lookup;
  const name = knowledge.encryptedFiles.get(`${setting.site.role ?? ""}/${literalText(terms[0])}`);
  if (name === undefined || terms.length > 1) return undefined;
  const rstrip = keywordOf(args, "rstrip");
  const isWhole = rstrip?.typename === "Literal" && rstrip.value === false;
  const text = `lookup('template', ${quote(name).text}, convert_data=false)${isWhole ? "" : ".rstrip()"}`;
  return tight(wantsList ? `[${text}]` : text);
}

/** Ansible reads a rendering that spells a list or a map as one, wherever the lookup stands. */
function converted({ args, wantsList }: Lookup, node: Expr, rewriter: Rewriter): Code | undefined {
  const converts = keywordOf(args, "convert_data");
  if (wantsList || (converts?.typename === "Literal" && !converts.value)) return undefined;
  const parent = rewriter.parentOf(node);
  const shows =
    parent?.typename === "Set" ||
    appliedName(parent, "Filter").startsWith("to_") ||
    useOf(node, rewriter) === "structure";
  return shows ? filtered(`${rewriter.copy(node).text} | reread`) : undefined;
}

function environment({ terms }: Lookup, node: Expr, rewriter: Rewriter): undefined {
  const name = literalText(terms[0]) ?? "a name";
  rewriter.differs(
    node,
    `the lookup "env" now finds ${name} in tend's environment on the node, not in the controller's`,
  );
}

/** For a pattern of groups, such as `web:&live:!old`. */
function hosts(
  { terms: [term, other], wantsList }: Lookup,
  _: Expr,
  rewriter: Rewriter,
): Code | undefined {
  const parts = other ? undefined : literalText(term)?.split(/\s*[:,]\s*/);
  if (!parts?.every((part) => /^[&!]?(?:[\w.-]+|\*)$/.test(part))) return undefined;
  const members = (part: string): Code => {
    const name = part.replace(/^[&!]/, "");
    if (name === "all" || name === "*") {
      return rewriter.knowledge.hosts.size > 0 ? tight("groups.all") : filtered("nodes | list");
    }
    if (rewriter.knowledge.hosts.has(name)) return tight(`['${name}']`);
    return filtered(`${entry("groups", name).text} | default([])`);
  };
  const [first = "all", ...added] = parts.filter((part) => /^[^&!]/.test(part));
  const list = [
    members(first).text,
    ...added.map((part) => `union(${members(part).text})`),
    ...parts
      .filter((part) => part.startsWith("&"))
      .map((part) => `select('in', ${members(part).text})`),
    ...parts
      .filter((part) => part.startsWith("!"))
      .map((part) => `reject('in', ${members(part).text})`),
    ...(wantsList ? [] : ["join(',')"]),
  ];
  return filtered(list.join(" | "));
}
