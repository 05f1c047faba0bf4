// What else a step's transaction would do, given a plan's earlier ones.
import { hasCode } from "../../apis/problem.ts";
import { Unknowable, type Change, type Host, type Overlay } from "../../engine/module/index.ts";
import {
  UNFORESEEN,
  type Database,
  type Effect,
  type Manager,
  type PackageState,
} from "./model.ts";
import { transactionOf, type WriteOptions } from "./writing.ts";

const MOST_NAMED = 20;

/** A host lasts for one step, so this carries a step's findings from its claims to its plan. */
const SIDE_EFFECTS = new WeakMap<Host, Effect[]>();

export function sideEffectsOf(host: Host): Effect[] {
  return SIDE_EFFECTS.get(host) ?? [];
}

export function overlayOf({ name }: Database, host: Host): Overlay<PackageState> {
  return host.overlay<PackageState>({ name, read: () => null });
}

/** As a plan's earlier steps would leave them. */
export async function statesOf(
  database: Database,
  ids: string[],
  host: Host,
): Promise<(PackageState | null)[]> {
  const planned = ids.map((id) => overlayOf(database, host).get(id));
  const actual = planned.includes(undefined) ? await database.read(ids, host) : [];
  return planned.map((state, index) => (state === undefined ? (actual[index] ?? null) : state));
}

/** Says in the step's note which other packages these changes would bring or take. */
export async function noteSideEffects(
  manager: Manager,
  changes: Change<PackageState>[],
  host: Host,
  options: WriteOptions,
): Promise<void> {
  const { install, remove } = transactionOf(changes, options);
  if (install.length + remove.length === 0) return;

  const wanted = overlayOf(manager.database, host).known();
  for (const { id, after } of changes) wanted.set(id, after);
  const ids = [...wanted.keys()];
  const actual = await manager.database.read(ids, host);
  const all = [...wanted].map(([id, after], index) => ({
    id,
    before: actual[index] ?? null,
    after,
  }));

  const effects = await manager
    .simulate(transactionOf(all, options), host)
    .catch((error: unknown) => {
      if (!hasCode(error, "StepFailed") || !host.forecast.hasChanges) throw error;
      // Earlier steps may clear the way, and their transactions may not go together as one.
      throw new Unknowable(
        `${manager.name} cannot work this out until earlier changes are made`,
        UNFORESEEN,
      );
    });
  const others = effects.filter(({ id }) => !wanted.has(id));
  SIDE_EFFECTS.set(host, others);
  const [added, removed] = [others.filter((it) => it.version), others.filter((it) => !it.version)];
  if (added.length > 0) host.note(`also installs ${listEffects(added)}`);
  if (removed.length > 0) host.note(`also removes ${listEffects(removed, Infinity)}`);
}

export function listEffects(effects: Effect[], most = MOST_NAMED): string {
  const named = effects
    .slice(0, most)
    .map(({ id, version }) => (version ? `${id} ${version}` : id));
  const rest = effects.length - named.length;
  return named.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
