import type { Intent } from "../journal/journal.ts";
import { PendingFile } from "../journal/pending.ts";
import type { Host } from "../module/host.ts";
import { DiffWriter } from "../run/diff.ts";
import type { Stage } from "../run/enact.ts";
import type { Slot } from "../run/fleet/slot.ts";
import { Forecast } from "../run/forecast.ts";
import { Ledger } from "../run/handlers/ledger.ts";
import { hostOf } from "../run/host.ts";
import type { HostOptions, ReadOptions } from "../run/options.ts";
import { Tally } from "../run/tally.ts";
import { secretsOf } from "../secrets/secrets.ts";
import type { Catalog } from "./catalog.ts";
import { Debts } from "./debts.ts";
import type { Estate } from "./estate.ts";
import type { BookRecord } from "./model.ts";

/** All that is needed to work on a host from what was recorded, with no TaskBook at hand. */
export interface Worksite {
  isPlan: boolean;
  catalog: Catalog;
  options: HostOptions;
  stepTimeoutMs: number;
  forecast: Forecast;
  diffs: DiffWriter;
  tally: Tally;
  debts: Debts;
  /** Repair has none, since only its handlers need one. */
  slot?: Slot;
  onWaiting?(text: string): void;
  /** Makes an intent durable, where there is a journal. */
  record(label: string, intent: Intent): void;
}

/** One that keeps no journal. */
export function worksiteAt(
  { catalog, stateFolder }: Estate,
  { taskBook, reactions, stepTimeoutMs }: BookRecord,
  options: ReadOptions,
): Worksite {
  const ledger = new Ledger(new PendingFile(stateFolder, taskBook), false);
  const secrets = secretsOf(stateFolder, taskBook);
  return {
    isPlan: false,
    catalog,
    options: { ...options, stateFolder },
    stepTimeoutMs,
    forecast: new Forecast(),
    diffs: new DiffWriter(secrets),
    tally: new Tally(secrets),
    debts: new Debts(ledger, reactions),
    record: () => undefined,
  };
}

export function hostAt(site: Worksite, timeoutMs = site.stepTimeoutMs): Host {
  const host: Host = {
    ...hostOf(site.options, performance.now() + timeoutMs, site.forecast),
    holdsSecret: (text) => site.tally.secrets.mask(text) !== text,
  };
  return site.isPlan ? host : { ...host, fillCache: (work) => work().then(() => true) };
}

/** `notified` is owed from just before the host is touched. */
export function stageAt(
  site: Worksite,
  label: string,
  notified: readonly string[],
  host = hostAt(site),
): Stage {
  const { isPlan, catalog, forecast, diffs, debts } = site;
  return {
    isPlan,
    catalog,
    host,
    forecast,
    diffs,
    async makeWay() {
      const onWaiting = (text: string): void => site.onWaiting?.(text);
      return (await site.slot?.take({ timeoutMs: site.stepTimeoutMs, onWaiting })) ?? false;
    },
    announce(intent) {
      site.record(label, intent);
      if (intent.type !== "query") debts.owe(notified);
    },
    onWritten: () => debts.owe(notified),
  };
}
