// The keywords that say where, as whom and how a task, a block, a role or a play runs.
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value } from "../../../apis/values/value.ts";
import { flagOf } from "../modules/arguments.ts";
import { step, type Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Keywords, type Place } from "../place.ts";
import { Gap } from "../report.ts";
import { expressionOf, isTemplate, translate } from "../templates/index.ts";

/** The variable that names the node which stands in for Ansible's controller. */
export const CONTROLLER = "controller_node";

/** Each task inside has these for itself. The others go on the group. */
export const INHERITED =
  `ignore_errors check_mode timeout throttle delegate_to delegate_facts connection
  run_once module_defaults become become_user sudo sudo_user any_errors_fatal`.split(/\s+/);

/** It makes no difference on which machine these run. */
const PLACELESS = /^(?:set_fact|debug|assert|fail|include_vars|pause|meta|ping)$/;
const OVER_THE_NETWORK = /^(?:wait_for|uri)$/;

/** As text, a list or text with commas. */
export function tagsOf(written: Sourced | undefined, place: Place): Value | undefined {
  if (!written || written.value === null) return undefined;
  const tags = [written.value].flat(2).flatMap((tag) => {
    const text = typeof tag === "boolean" ? String(tag) : (textOf(tag) ?? "");
    if (!isTemplate(text)) return text.split(",").map((it) => it.trim());
    noteDifference(place, written.at, `the tag ${text} is left out, as it is a template`);
    return [];
  });
  place.contents.own.tags.push(...tags.map((name) => ({ name, at: written.at })));
  return tags.length > 0 ? [...new Set(tags.filter(Boolean))] : undefined;
}

/** The fields that a group passes on to its steps, as Ansible does these keywords. */
export function sharedFields(keywords: Keywords, place: Place): Step {
  const environment = keywords.get("environment");
  const env = environment && translate(environment, siteOf(place, environment.at));
  const secret = switchOf(keywords.get("no_log"), place);
  if (secret !== undefined) place.project.importing.knowledge.hasSecrets = true;
  return step({
    env: Array.isArray(env) ? `{{ ${expressionOf(env)} | combine }}` : (env ?? undefined),
    // All nodes must agree on what is secret, so a template counts as true.
    secret: secret === undefined ? undefined : true,
  });
}

/** The fields for what is `INHERITED`. `module` is undefined for an include or a role. */
export function ownFields(keywords: Keywords, module: string | undefined, place: Place): Step {
  const take = (key: string): Value | undefined => {
    const given = keywords.get(key);
    return given && (translate(given, siteOf(place, given.at)) ?? undefined);
  };
  const isPlaceless = PLACELESS.test(module ?? "");
  const limit = take("async") ?? take("timeout");
  if (keywords.has("async") && textOf(take("poll")) === "0") {
    throw new Gap("a task cannot be left running in the background: make it a service");
  }
  const once = switchOf(keywords.get("run_once"), place);
  if (once !== undefined && place.project.traits.has("serial")) {
    const message =
      "under serial it runs once in the whole run, where Ansible runs it in each batch";
    noteDifference(place, keywords.get("run_once")?.at, message);
  }
  if (isPlaceless) refuseDelegatedFacts(keywords);
  const throttle = take("throttle");
  const isChecked = switchOf(keywords.get("check_mode"), place);
  return step({
    ignoreErrors: switchOf(keywords.get("ignore_errors"), place),
    timeout: textOf(limit) === "0" ? undefined : secondsOf(limit),
    serial: textOf(throttle) === "0" ? undefined : throttle,
    barrier: place.isHandler ? undefined : switchOf(keywords.get("any_errors_fatal"), place),
    once: once === true ? "first" : once,
    dryRun: isPlaceless ? undefined : isChecked,
    node: isPlaceless ? undefined : nodeOf(keywords, module, place),
    runAs: isPlaceless ? undefined : userOf(keywords, module, place),
  });
}

/** True, a template, or undefined for false. */
export function switchOf(given: Sourced | undefined, place: Place): Value | undefined {
  if (!given || given.value === null) return undefined;
  const value = translate(given, siteOf(place, given.at));
  return isTemplate(value) ? value : flagOf(value) || undefined;
}

export function secondsOf(value: Value | undefined): string | undefined {
  const text = textOf(value);
  return text === undefined ? undefined : `${text}s`;
}

function refuseDelegatedFacts(keywords: Keywords): void {
  const given = keywords.get("delegate_facts");
  if (!given || flagOf(given.value) === false) return;
  throw new Gap("a node cannot set another node's variables", given.at);
}

function nodeOf(keywords: Keywords, module: string | undefined, place: Place): Value | undefined {
  const { inventory, traits, importing } = place.project;
  const given = keywords.get("delegate_to");
  const host = given && textOf(translate(given, siteOf(place, given.at)));
  if (host !== undefined && isTemplate(host)) return host;
  const node = host === undefined ? undefined : inventory.nodeOf(host);
  if (node !== undefined) return node;

  const connection = keywords.get("connection");
  const isLocal = keywords.has("local_action") || textOf(connection?.value) === "local";
  if ((host === undefined && !isLocal) || !traits.has("remotePlay")) return undefined;
  const { at } = given ?? keywords.get("local_action") ?? connection ?? {};
  if (OVER_THE_NETWORK.test(module ?? "")) {
    noteDifference(place, at, "the node asks by itself, as there is no controller to do it");
    return undefined;
  }
  importing.report.note(
    "gap",
    at,
    `it ran on Ansible's controller: in a cluster it fails until the variable ${CONTROLLER} names a node to run it`,
  );
  return `{{ ${CONTROLLER} }}`;
}

/** A play's own tasks have inherited its `become`. Those of a file may have any play's. */
function becomesUnasked({ project: { traits }, output }: Place): boolean {
  const isInPlay = /^[^/]+$/.test(output);
  return traits.has("alwaysBecome") || (!isInPlay && traits.has("become"));
}

function userOf(keywords: Keywords, module: string | undefined, place: Place): Value | undefined {
  const { traits } = place.project;
  const given = keywords.get("become_user") ?? keywords.get("sudo_user");
  const become = keywords.get("become") ?? keywords.get("sudo");
  const user = given && textOf(translate(given, siteOf(place, given.at)));
  const becomes = become ? (switchOf(become, place) ?? false) : becomesUnasked(place);
  if (user !== undefined && user !== "root" && becomes !== false) {
    if (module === undefined) traits.add("otherUser");
    if (!isTemplate(becomes)) return user;
    return `{{ ${expressionOf(user)} if ${expressionOf(becomes)} | bool else omit }}`;
  }
  if (module === undefined && user !== undefined && user !== "root") {
    noteDifference(
      place,
      given?.at,
      `an included task that turns "become" on runs as root, not as ${user}`,
    );
  }
  // Something around the file may name another user, which Ansible would not use here.
  const isSaid = user === "root" || (become !== undefined && becomes === false);
  return isSaid && traits.has("otherUser") ? "root" : undefined;
}
