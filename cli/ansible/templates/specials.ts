// The variables that Ansible itself gives to templates, other than facts.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { asData } from "../../../apis/values/value.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { SECRETS } from "../vault/secrets-name.ts";
import { additionsOf } from "./additions.ts";
import { type Code, filtered, loose, quote, tight } from "./code.ts";
import { ofPlace } from "./places.ts";
import type { Rewriter } from "./rewriter.ts";
import { literalText, wordsOf } from "./shapes.ts";

const SAME = new Map<string, Code>([
  ["inventory_hostname", tight("node.name")],
  ["inventory_hostname_short", tight("node.name.split('.')[0]")],
  [SECRETS, tight("secrets")],
  ["ansible_facts", tight("facts")],
  ["ansible_check_mode", tight("run.is_plan")],
  ["ansible_diff_mode", tight("false")],
  ["ansible_verbosity", tight("0")],
  ["ansible_run_tags", loose("run.tags or ['all']")],
  ["ansible_skip_tags", tight("run.skip_tags")],
  ["ansible_play_hosts_all", tight("run.nodes")],
  ["ansible_play_batch", tight("run.batch")],
  ["play_hosts", tight("run.batch")],
  ["ansible_failed_result", tight("failure")],
  ["ansible_failed_task", tight("{'name': failure.step}")],
  ["playbook_dir", tight("'.'")],
  ["template_run_date", tight("now()")],
]);

/** Each with what it is in tend, for the report. */
const SIMILAR = new Map<string, [Code, string]>([
  ["ansible_play_hosts", [tight("run.nodes"), "all nodes of the run, also those that have failed"]],
  ["ansible_play_name", [tight("run.task_book"), "the TaskBook's name"]],
  ["inventory_dir", [tight("'.'"), "the manifest's folder"]],
  ["template_host", [tight("node.name"), "the node's name, since there is no controller"]],
  ["template_uid", [tight("facts.user_id"), "tend's user on the node"]],
]);

/** These have a value in Ansible even if the inventory gives none. */
const OF_CONNECTION = new Map<string, [Code, string]>([
  ["ansible_host", [tight("node.address"), "the node's address"]],
  ["ansible_ssh_host", [tight("node.address"), "the node's address"]],
  ["ansible_user", [tight("facts.user_id"), "tend's user on the node, since nobody logs in"]],
  ["ansible_ssh_user", [tight("facts.user_id"), "tend's user on the node, since nobody logs in"]],
  ["ansible_connection", [tight("'ssh'"), '"ssh", since a node is no controller']],
]);

const WITHOUT_COUNTERPART = wordsOf(`inventory_file ansible_inventory_sources ansible_config_file
  ansible_playbook_python ansible_search_path ansible_forks role_names ansible_role_names
  ansible_play_role_names ansible_dependent_role_names ansible_parent_role_names
  ansible_parent_role_paths ansible_loop_var ansible_index_var role_uuid template_mtime
  template_destpath`);

const MANAGED = "Ansible managed";
/** The one whose behaviour an import keeps. */
const VERSION = { string: "2.14.18", full: "2.14.18", major: 2, minor: 14, revision: 18 };

export function specialOf(name: string, node: Expr, rewriter: Rewriter): Code | undefined {
  const { knowledge, setting } = rewriter;
  const { site } = setting;
  // A host that is given no address is reached by its name.
  if (name === "ansible_host" && knowledge.hosts.size > 0) {
    if (!knowledge.isDefined(name)) return tight("node.name");
    const isEverywhere = [...knowledge.hosts.values()].every((values) => values.has(name));
    return isEverywhere ? undefined : filtered("ansible_host | default(node.name)");
  }
  const similar = SIMILAR.get(name) ?? ofConnection(name, node, rewriter);
  if (similar) {
    rewriter.differs(node, `"${name}" is now ${similar[1]}`);
    return similar[0];
  }
  if (WITHOUT_COUNTERPART.has(name) && !knowledge.isDefined(name)) {
    const reason = `tend has nothing like "${name}"`;
    if (!rewriter.isGuarded(node)) return rewriter.gap(node, reason);
    rewriter.differs(node, `${reason}, so it is undefined`);
  }
  if (name === "ansible_version") additionsOf(site).defaults.set(name, mapFromPlain(VERSION));
  if (name === "group_names") return groupNames("node", node, rewriter);
  if (name === "ansible_managed") return managed(node, rewriter);
  return SAME.get(name) ?? ofPlace(name, rewriter);
}

/** An inventory's `all` becomes a NodeGroup, which Ansible does not count among a host's groups. */
export function groupNames(owner: string, node: Expr, rewriter: Rewriter): Code {
  const parent = rewriter.parentOf(node);
  const sought = parent?.typename === "Compare" ? literalText(parent.first) : undefined;
  const isSame = rewriter.knowledge.hosts.size === 0 || (sought ?? "all") !== "all";
  return isSame ? tight(`${owner}.groups`) : filtered(`${owner}.groups | reject('==', 'all')`);
}

function ofConnection(name: string, node: Expr, rewriter: Rewriter): [Code, string] | undefined {
  const mayStayUndefined = name.endsWith("_user") && rewriter.isGuarded(node);
  return rewriter.knowledge.isDefined(name) || mayStayUndefined
    ? undefined
    : OF_CONNECTION.get(name);
}

/** Ansible gives it to template files alone, and there it beats any variable of that name. */
function managed(node: Expr, rewriter: Rewriter): Code | undefined {
  const { site, form } = rewriter.setting;
  const text = site.importing.settings.get("ansible_managed") ?? MANAGED;
  if (/[{%]/.test(text)) {
    rewriter.differs(
      node,
      'the placeholders in "ansible_managed" of ansible.cfg are not filled in',
    );
  }
  if (rewriter.knowledge.isDefined("ansible_managed")) {
    return form === "file" ? quote(text, "escapes") : undefined;
  }
  if (form !== "file" && form !== "variable" && rewriter.isGuarded(node)) return tight("undef()");
  additionsOf(site).defaults.set("ansible_managed", asData(text));
  return undefined;
}
