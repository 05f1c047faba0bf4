// A program that is kept running. Its id is its name, within one state folder.
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../apis/problem.ts";
import { joinWords } from "../../engine/module/index.ts";
import type { Change, ChangeView, Host, ResourceKind } from "../../engine/module/index.ts";
import { viewAsLines } from "../links/device.ts";
import { textIfThere } from "../system/text-files.ts";
import { Berth, runningPid, type Launch } from "./berth.ts";
import { refuseFolders, start, stop } from "./lifecycle.ts";
import type { Runner } from "./runner.ts";
import type { Settings } from "./settings.ts";

const ENDED = "not running";

export interface ProgramState<Own extends Settings> {
  settings: Own;
  /** Why it has to be started afresh, if it does. */
  fault: string | null;
}

type AnyState = ProgramState<Settings> | null;

export function wantRunning<Own extends Settings>(settings: Own | null): ProgramState<Own> | null {
  return settings && { settings, fault: null };
}

export function programKind<Own extends Settings>(
  runner: Runner<Own>,
): ResourceKind<ProgramState<Own>> {
  type State = ProgramState<Own>;

  function read(name: string, host: Host): State | null {
    const launch = new Berth<Own>(runner.name, name, host).read();
    return launch ? { settings: launch.settings, fault: faultOf(launch) ?? null } : null;
  }

  function faultOf(launch: Launch<Own>): string | undefined {
    const pid = runningPid(launch);
    if (pid === undefined) return ENDED;
    const { pidFile } = launch.settings;
    if (pidFile !== null && textIfThere(pidFile) !== `${pid}\n`) return "not in its pidFile";
    return runner.faultOf?.(pid, launch.settings);
  }

  async function become(berth: Berth<Own>, state: State | null, host: Host): Promise<void> {
    await stop(runner, berth, host);
    if (state?.fault === ENDED) berth.record({ settings: state.settings, mark: berth.uniqueName });
    else if (state) await start(runner, berth, state.settings, host);
  }

  async function write({ id, before, after }: Change<State>, host: Host): Promise<void> {
    const berth = new Berth<Own>(runner.name, id, host);
    if (!after) return stop(runner, berth, host);
    refuseFolders(after.settings);
    if (after.fault !== ENDED) await runner.prepare?.(after.settings, host);
    try {
      await become(berth, after, host);
    } catch (error) {
      await become(berth, before, host).catch((second: unknown) =>
        host.note(`what was there before could not be put back: ${messageOf(second)}`),
      );
      throw error;
    }
  }

  function view(change: Change<State>): ChangeView {
    const old = new Map(change.before?.settings.env);
    return viewAsLines(runner.name, change, ({ settings, fault }) => [
      ...(fault === null ? [] : [fault]),
      ...describe(settings),
      ...(runner.describe?.(settings) ?? []),
      ...settings.env.map(([name, value]) =>
        (old.get(name) ?? value) === value ? `env ${name}` : `env ${name}, with a new value`,
      ),
    ]);
  }

  return { name: runner.name, read, write, view, undo: { hasLapsed, merge } };
}

function hasLapsed(wanted: AnyState, current: AnyState): boolean {
  return isDeepStrictEqual(wanted?.settings, current?.settings);
}

function merge<State extends AnyState>(
  { before, after }: Change<State>,
  current: AnyState,
): State | null | undefined {
  return before === null || hasLapsed(after, current) ? before : undefined;
}

function describe({ command, cwd, user, log, pidFile, stopTimeoutMs }: Settings): string[] {
  const given = { command: joinWords(command), cwd, user, log, pidFile };
  const lines = Object.entries(given).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return [...lines, `stopTimeout ${stopTimeoutMs / 1000}s`];
}
