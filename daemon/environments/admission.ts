// The rules for Resources, where they concern other objects.
import { cycleAmong, describeCycle } from "../../apis/dependencies.ts";
import { Environment } from "../../apis/kinds/environment.ts";
import { referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { World } from "../state/world.ts";
import { layoutOf, memberOf, type Layout, type Member } from "./layout.ts";

/** Guessing at a name takes a look at every other, and nobody reads that many guesses. */
const MOST_GUESSES = 20;
const LONGEST_CHAIN = 20;

/** What is worked out once for all the edits of one apply. */
interface Survey {
  ofResources?: string[];
  ofEnvironments?: string[];
  guesses: number;
  /** By `environment/alias`. */
  byAlias: Map<string, Member[]>;
}

const surveys = new WeakMap<Layout, Survey>();

export const RESOURCE_RULES = [hasItsEnvironment, needsWhatExists, makesNoCycle, hasItsOwnAlias];

function hasItsEnvironment({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace } = referenceTo(record);
  const { environment } = memberOf(record).spec;
  if (world.find(Environment, namespace, environment)) return undefined;
  const names = world.list(Environment, namespace).map(({ metadata }) => metadata.name);
  const remedy = remedyOfUnknown(environment, names, "Apply the two together.");
  return refusalOfField(record, "environment", `there is no Environment "${environment}"`, remedy);
}

function needsWhatExists({ record }: Edit, world: World): ProblemData | undefined {
  const layout = layoutOf(world, record.metadata.namespace);
  const member = memberOf(record);
  const unknown = member.needs.find((name) => !layout.byName.has(name));
  if (unknown === undefined) return undefined;

  const chain = [member.name, unknown];
  for (let [user] = layout.dependantsOf(member.name); user && chain.length < LONGEST_CHAIN;) {
    if (chain.includes(user.name)) break;
    chain.unshift(user.name);
    [user] = layout.dependantsOf(user.name);
  }
  const names = (surveyOf(layout).guesses += 1) > MOST_GUESSES ? [] : [...layout.byName.keys()];
  const otherwise = `Apply it too, or write {external: ${unknown}} if tend does not provision it.`;
  const what = `there is no Resource "${unknown}" (${chain.join(" -> ")})`;
  return refusalOfField(record, "dependsOn", what, remedyOfUnknown(unknown, names, otherwise));
}

/** A cycle is told once, at the first of its members that this apply changes. */
function makesNoCycle({ record, action }: Edit, world: World): ProblemData | undefined {
  if (action === "unchanged") return undefined;
  const layout = layoutOf(world, record.metadata.namespace);
  const survey = surveyOf(layout);
  const member = memberOf(record);
  const remedy = "Remove one of these dependencies.";
  if (survey.ofResources?.includes(member.name)) {
    const what = `it makes a cycle: ${describeCycle(survey.ofResources, member.name)}`;
    survey.ofResources = survey.ofEnvironments = undefined;
    return refusalOfField(record, "dependsOn", what, remedy);
  }

  const { environment } = member.spec;
  const neighbours = [...layout.needsOf(member), ...layout.dependantsOf(member.name)];
  const { ofResources, ofEnvironments: cycle } = survey;
  const isInCycle = (name: string): boolean => cycle?.includes(name) ?? false;
  const isLink = neighbours.some(
    ({ spec }) => spec.environment !== environment && isInCycle(spec.environment),
  );
  if (ofResources || !cycle || !isInCycle(environment) || !isLink) return undefined;
  survey.ofEnvironments = undefined;
  const what = `it makes a cycle of Environments: ${describeCycle(cycle, environment)}`;
  return refusalOfField(record, "dependsOn", what, remedy);
}

function hasItsOwnAlias({ record }: Edit, world: World): ProblemData | undefined {
  const layout = layoutOf(world, record.metadata.namespace);
  const member = memberOf(record);
  const namesake = surveyOf(layout)
    .byAlias.get(aliasKeyOf(member))
    ?.find((it) => it !== member);
  if (namesake) {
    const what = `${namesake.name} of the same Environment is "${member.alias}" too`;
    return refusalOfField(record, "alias", what, "Give one of them another.");
  }
  const seen = new Map<string, Member>();
  for (const need of layout.needsOf(member)) {
    const twin = seen.get(need.alias);
    seen.set(need.alias, need);
    if (!twin) continue;
    const what = `${twin.name} and ${need.name} would both be "outputs.${need.alias}"`;
    return refusalOfField(record, "dependsOn", what, 'Give one of them another "alias".');
  }
  return undefined;
}

function surveyOf(layout: Layout): Survey {
  const known = surveys.get(layout);
  if (known) return known;
  const byAlias = new Map<string, Member[]>();
  const needed = new Map<string, Set<string>>();
  for (const member of layout.byName.values()) {
    const { environment } = member.spec;
    byAlias.set(aliasKeyOf(member), [
      member,
      ...(byAlias.get(aliasKeyOf(member))?.slice(0, 1) ?? []),
    ]);
    const others = needed.get(environment) ?? new Set();
    for (const need of layout.needsOf(member)) others.add(need.spec.environment);
    others.delete(environment);
    needed.set(environment, others);
  }
  const survey = {
    ofResources: cycleAmong(layout.byName.keys(), (name) => layout.byName.get(name)?.needs ?? []),
    ofEnvironments: cycleAmong(needed.keys(), (name) => needed.get(name) ?? []),
    guesses: 0,
    byAlias,
  };
  surveys.set(layout, survey);
  return survey;
}

function aliasKeyOf({ spec, alias }: Member): string {
  return `${spec.environment}/${alias}`;
}

function remedyOfUnknown(name: string, known: string[], otherwise: string): string {
  return nearest(name, known) ? didYouMean(name, known) : otherwise;
}
