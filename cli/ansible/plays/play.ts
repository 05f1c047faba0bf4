// Turns a play into a TaskBook's spec.
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type ValueMap } from "../../../apis/values/value.ts";
import { shipLookedUp } from "../files/shipping.ts";
import { joined } from "../files/task-files.ts";
import { flagOf } from "../modules/arguments.ts";
import { step, type Step } from "../modules/converter.ts";
import { noteDifference, type Keywords, type Place } from "../place.ts";
import { remarkAt, remarksWithin, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { convertRoleList } from "../roles/including.ts";
import { splitVariables, variablesIn } from "../tasks/conditions.ts";
import { inheritedCondition, withInherited } from "../tasks/containers.ts";
import { failureText } from "../tasks/failing.ts";
import { convertHandlers } from "../tasks/handlers.ts";
import { addFields, arrange } from "../tasks/layout.ts";
import { INHERITED, sharedFields, tagsOf } from "../tasks/surroundings.ts";
import type { Play } from "./playbook.ts";
import { rolloutOf } from "./rollout.ts";
import { promptDefaults, variableFileSteps } from "./variables.ts";

const KEYWORDS = [
  ...INHERITED,
  ...`name hosts vars vars_files vars_prompt pre_tasks roles tasks post_tasks handlers serial
  max_fail_percentage tags environment no_log gather_facts gather_subset gather_timeout strategy diff
  collections debugger become_method become_flags become_exe remote_user user port
  ignore_unreachable`.split(/\s+/),
];
const DIFFERING: Record<string, string> = {
  force_handlers:
    "after a failure the handlers are not run at once: they stay due until the next run",
  order: "nodes go in the order of their names",
  fact_path: "custom facts are read from /etc/tend/facts.d",
};
const LOCAL_HOSTS = ["localhost", "127.0.0.1"];

export function convertPlay({ written, imports }: Play, around: Place): ValueMap {
  const play = new Map(written.entries());
  noteTraits(play, around);
  // The whole play runs on its nodes, so its connection is nothing for a task to inherit.
  const place = withInherited(new Map([...play].filter(([key]) => key !== "connection")), around);
  const gaps: Step[] = [];
  const attempt = <Result>(convert: () => Result): Result | undefined => {
    try {
      return convert();
    } catch (error) {
      if (!(error instanceof Gap)) throw error;
      place.project.importing.report.note("gap", error.at ?? written.at, error.message);
      gaps.push(step({ fail: failureText(error.message, error.at ?? written.at) }));
      return undefined;
    }
  };

  attempt(() => checkKeywords(play, place));
  const maps =
    attempt(() => [written, ...imports].flatMap((it) => variablesIn(it.get("vars")))) ?? [];
  const { locals } = splitVariables(maps, place, () => true);
  for (const { value } of maps) {
    place.contents.mention(value);
    shipLookedUp(value, place);
  }
  const vars = promptDefaults(play.get("vars_prompt"), place);
  const cast = attempt(() =>
    place.project.inventory.castOf(play.get("hosts") ?? written, play.get("vars")),
  );
  const loading = variableFileSteps(play.get("vars_files"), place);
  const tasks = withPlayFields(sectionsOf(play, place), [...imports, written], place);
  const handlers = convertHandlers(play.get("handlers"), place);
  for (const handler of handlers) {
    for (const [key, value] of sharedFields(play, place))
      handler.set(key, handler.get(key) ?? value);
  }

  const spec = step({
    target: cast?.target ?? { all: true },
    drift: "report",
    rollout: rolloutOf(play, cast?.nodes ?? [], place),
    vars: vars.size > 0 ? vars : undefined,
    locals,
  });
  spec.set("steps", joined([gaps, loading, tasks]));
  if (handlers.length > 0) spec.set("handlers", handlers);
  keepComments(written, spec);
  return spec;
}

function noteTraits(play: Keywords, place: Place): void {
  const { traits } = place.project;
  const become = play.get("become") ?? play.get("sudo");
  if (become && flagOf(become.value) !== false) traits.add("become");
  const connection = play.get("connection");
  const isLocalHost = LOCAL_HOSTS.includes(textOf(play.get("hosts")?.value) ?? "");
  if (textOf(connection?.value) !== "local" && !isLocalHost) traits.add("remotePlay");
  else if (!isLocalHost) {
    noteDifference(
      place,
      connection?.at,
      "each node runs this play on itself, not on a controller",
    );
  }
}

function checkKeywords(play: Keywords, place: Place): void {
  for (const [key, { keyAt, value }] of play) {
    const difference = Object.hasOwn(DIFFERING, key) ? DIFFERING[key] : undefined;
    if (difference === undefined && !KEYWORDS.includes(key)) {
      throw new Gap(`a play cannot have ${quoted(key)}`, keyAt);
    }
    if (difference !== undefined && value !== false) noteDifference(place, keyAt, difference);
  }
}

/** Ansible runs the handlers that are due after `pre_tasks`, after `tasks` and after `post_tasks`. */
function sectionsOf(play: Keywords, around: Place): Step[] {
  const sections = [["pre_tasks"], ["roles", "tasks"], ["post_tasks"]].map((keys) => {
    const place = { ...around, contents: around.contents.newPart() };
    const lists = keys.map((key) =>
      key === "roles"
        ? convertRoleList(play.get(key), place)
        : place.project.convertTasks(play.get(key), place),
    );
    return { steps: joined(lists), notifies: place.contents.all("notified").length > 0 };
  });
  return joined(
    sections.flatMap(({ steps, notifies }, index) => {
      const isFollowed = sections.slice(index + 1).some((it) => it.steps.length > 0);
      return notifies && isFollowed
        ? [steps, [step({ flushHandlers: true, tags: "always" })]]
        : [steps];
    }),
  );
}

/** A group for each of the play and its imports that has something to pass on. */
function withPlayFields(tasks: Step[], layers: Sourced[], place: Place): Step[] {
  return layers.reduceRight((steps, layer) => {
    const keywords = new Map(layer.entries());
    const group = sharedFields(keywords, place);
    addFields(
      group,
      inheritedCondition(keywords.get("when"), place.contents, place, { isGroup: true }),
    );
    addFields(group, step({ tags: tagsOf(keywords.get("tags"), place) }));
    return group.size > 0 ? [arrange(group.set("steps", steps))] : steps;
  }, tasks);
}

/** Those beside the play's own keywords, which mostly have no field to stand by. */
function keepComments(written: Sourced, spec: ValueMap): void {
  const fields: Record<string, string> = {
    hosts: "target",
    vars: "locals",
    serial: "rollout",
    handlers: "handlers",
  };
  const kept = new Set(
    remarksWithin(spec).flatMap(({ before = "", beside = "" }) =>
      `${before}\n${beside}`.split("\n"),
    ),
  );
  const lines = new Map<string, string[]>();
  for (const [key, { value }] of written.entries()) {
    const own = isMap(written.value) ? remarkAt(written.value, key) : undefined;
    const texts = [own ?? [], remarksWithin(value)]
      .flat()
      .flatMap((it) => `${it.before ?? ""}\n${it.beside ?? ""}`.split("\n"));
    const field = spec.has(fields[key] ?? "") ? (fields[key] ?? "") : "steps";
    lines.set(field, [
      ...(lines.get(field) ?? []),
      ...texts.filter((it) => it !== "" && !kept.has(it)),
    ]);
  }
  for (const field of spec.keys()) {
    const isApart = ["locals", "steps", "handlers"].includes(field);
    setRemark(spec, field, { isApart, before: lines.get(field)?.join("\n") });
  }
}
