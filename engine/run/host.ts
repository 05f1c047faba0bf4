import { Problem } from "../../apis/problem.ts";
import type { Host } from "../module/host.ts";
import { rejoin } from "../process/rejoin.ts";
import { runProcess } from "../process/run.ts";
import { Forecast } from "./forecast.ts";
import type { HostOptions } from "./options.ts";

/** Without a forecast, a module sees the host as it is. */
export function hostOf(options: HostOptions, deadline: number, forecast = new Forecast()): Host {
  return {
    deadline,
    signal: options.signal,
    stopping: options.stopping,
    prepareForRestart: () => Promise.resolve(false),
    stateFolder: options.stateFolder,
    forecast,
    states: { read: refuseStates, change: refuseStates },
    witness: options.witness,
    note: () => undefined,
    showProgress: () => undefined,
    holdsSecret: () => false,
    fillCache: () => Promise.resolve(false),
    overlay: (kind) => forecast.overlay(kind),
    rejoin: () => rejoin(deadline, options),
    run: (request) => runProcess(request, deadline, options),
  };
}

function refuseStates(): never {
  throw new Problem({
    code: "Refused",
    message: "only a node's own step in a run can use an OpenTofu state",
    remedy: 'Target that node instead of giving "node", and do not make the step a handler.',
  });
}
