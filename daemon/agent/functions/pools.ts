import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import { isOutage } from "../../../client/connection.ts";
import type { Language } from "../../functions/languages.ts";
import type { Log } from "../../log.ts";
import { LONGEST_REASON } from "../../node-reports.ts";
import { MOST_BROKEN_RUNTIMES, type Capacity } from "../../services/reports.ts";
import { Chore } from "../chore.ts";
import { Generic, type Fittings } from "./generic.ts";
import type { Languages } from "./languages.ts";
import type { Sandboxes } from "./sandboxes.ts";

/** The requests that an instance was taken for have the CPU first. */
const REFILL_AFTER_MS = 100;
const CHECK_EVERY_MS = 5000;
/** One failure may be chance, and a Runtime that is called broken loses its Functions here. */
const BROKEN = { afterFailures: 2, retryMs: 30_000 };

export interface PoolsParts {
  sandboxes: Sandboxes;
  languages: Languages;
  /** Called when `broken` may have changed. */
  onHealth: () => void;
  log: Log;
}

interface Pool {
  /** The text of the Runtime that they were started by. */
  recipe: string;
  generics: Generic[];
  /** The last spec by which one has started. It stands in after an edit that does not work. */
  proven?: Language;
  failures: number;
  reason?: string;
  retryAt: number;
}

/** Keeps generic instances started for each Runtime that is in use. Each is handed out once. */
export class Pools {
  readonly filling: Chore;
  private readonly parts: PoolsParts;
  private readonly pools = new Map<string, Pool>();
  private takenAt = -Infinity;

  constructor(parts: PoolsParts) {
    this.parts = parts;
    this.filling = new Chore({
      purpose: "fill its pools",
      work: () => this.fill(),
      log: parts.log,
    });
  }

  get broken(): Capacity["brokenRuntimes"] {
    const broken = [...this.pools]
      .filter(([, { failures }]) => failures >= BROKEN.afterFailures)
      .map(([name, { reason = "" }]) => ({ name, reason }));
    return broken.length > 0 ? broken.slice(0, MOST_BROKEN_RUNTIMES) : undefined;
  }

  /** One that has to be fitted out unlike those in the pool is started now, as when that is empty. */
  async take(runtime: string, fittings: Fittings): Promise<Generic> {
    const language = this.parts.languages.named(runtime);
    const hasUsualLimits = fittings.memory === language.memory && fittings.cpu === language.cpu;
    const isUsual =
      !fittings.network && (hasUsualLimits || this.parts.sandboxes.isolation === "process");
    const generic = isUsual ? this.poolOf(language).generics.shift() : undefined;
    this.takenAt = performance.now();
    this.filling.wake();
    if (generic) return generic;
    return this.start(language, fittings).catch((error: unknown) => {
      const { proven = language } = this.poolOf(language);
      if (isDeepStrictEqual(proven, language)) throw error;
      return this.start(proven, fittings);
    });
  }

  /** One at a time, so that no round takes long. */
  private async fill(): Promise<number | undefined> {
    const { languages, onHealth } = this.parts;
    for (const [name, { generics, failures }] of this.pools) {
      if (languages.all.some((it) => it.name === name)) continue;
      this.pools.delete(name);
      for (const generic of generics) await generic.end();
      if (failures > 0) onHealth();
    }
    const language = languages.all.find((it) => {
      const { generics, retryAt } = this.poolOf(it);
      return generics.length < it.pool && retryAt <= performance.now();
    });
    if (!language) return languages.all.length > 0 ? CHECK_EVERY_MS : undefined;

    await pause(Math.max(0, this.takenAt + REFILL_AFTER_MS - performance.now()));
    const pool = this.poolOf(language);
    try {
      const generic = await this.start(language, language);
      pool.generics.push(generic);
      pool.proven = language;
      pool.failures = 0;
    } catch (error) {
      if (isOutage(error)) throw error;
      pool.failures += 1;
      pool.reason = messageOf(error)
        .replace(/\s*\n\s*/g, ": ")
        .slice(0, LONGEST_REASON);
      if (pool.failures >= BROKEN.afterFailures) pool.retryAt = performance.now() + BROKEN.retryMs;
    }
    onHealth();
    return 0;
  }

  /** Without those that have ended, or are of an earlier spec. */
  private poolOf(language: Language): Pool {
    const recipe = JSON.stringify(language);
    const pool = this.pools.get(language.name) ?? { recipe, generics: [], failures: 0, retryAt: 0 };
    const isCurrent = pool.recipe === recipe;
    const sound = pool.generics.filter(({ sandbox }) => isCurrent && sandbox.isRunning);
    for (const generic of pool.generics) if (!sound.includes(generic)) void generic.end();
    Object.assign(pool, { recipe, generics: sound }, isCurrent ? {} : { failures: 0, retryAt: 0 });
    this.pools.set(language.name, pool);
    if (!isCurrent) this.parts.onHealth();
    return pool;
  }

  private async start(language: Language, fittings: Fittings): Promise<Generic> {
    const { sandboxes, languages } = this.parts;
    const appFolder = await languages.install(language);
    const generic = new Generic(sandboxes.create());
    try {
      await generic.start({ ...language, appFolder }, fittings, sandboxes.isolation);
      return generic;
    } catch (error) {
      await generic.end();
      throw error;
    }
  }
}
