// What would have to go with a package.
import { fieldOf, isInstalled, readAutomatic, readStatus, type Entry } from "./dpkg-status.ts";

const NEEDS = ["Depends", "Pre-Depends"];

export interface Dependents {
  /** They were installed for its sake, and need it in turn, as `nginx-common` does `nginx`. */
  companions: string[];
  others: string[];
}

export function findDependents(ids: string[]): Dependents {
  const installed = [...readStatus().entries.values()].filter(isInstalled);
  const asked = installed.filter(({ id }) => ids.includes(id));
  const stranded = strandedWithout(asked, installed);
  const brought = broughtBy(asked, installed);
  return {
    companions: stranded.filter((entry) => brought.has(entry)).map(({ id }) => id),
    others: stranded.filter((entry) => !brought.has(entry)).map(({ id }) => id),
  };
}

function strandedWithout(asked: Entry[], installed: Entry[]): Entry[] {
  const stranded: Entry[] = [];
  let staying = installed.filter((entry) => !asked.includes(entry));
  for (let going = asked; going.length > 0; stranded.push(...going)) {
    const [lost, left] = [namesOf(going), namesOf(staying)];
    const isUnmet = (choices: string[]): boolean =>
      choices.some((name) => lost.has(name)) && !choices.some((name) => left.has(name));
    going = staying.filter((entry) => relationsOf(entry, NEEDS).some(isUnmet));
    staying = staying.filter((entry) => !going.includes(entry));
  }
  return stranded;
}

function broughtBy(asked: Entry[], installed: Entry[]): Set<Entry> {
  const automatic = readAutomatic();
  const brought = new Set(asked);
  for (const entry of brought) {
    const wanted = relationsOf(entry, [...NEEDS, "Recommends"]).flat();
    for (const other of installed) {
      if (automatic.has(other.id) && wanted.includes(other.name)) brought.add(other);
    }
  }
  return brought;
}

function namesOf(entries: Entry[]): Set<string> {
  return new Set(entries.flatMap((it) => [it.name, ...relationsOf(it, ["Provides"]).flat()]));
}

/** Each is met by any one of its names. Versions are left to dpkg, which has the last word. */
function relationsOf({ paragraph }: Entry, fields: string[]): string[][] {
  return fields
    .flatMap((field) => fieldOf(paragraph, field).split(","))
    .map((relation) => relation.split("|").flatMap((choice) => /[^\s(:]+/.exec(choice) ?? []));
}
