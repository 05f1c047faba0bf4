import { Hono } from "hono";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Problem } from "../../apis/problem.ts";
import { shortNameOf } from "../../apis/rpc/method.ts";
import { GAUGES, type Sources } from "./gauges.ts";

const DURATION_BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10];

/** What a control peer tells Prometheus: about itself, and about the cluster as it has it cached. */
export class Metrics {
  private readonly sources: Sources;
  private readonly registry = new Registry();
  private readonly calls = new Counter({
    name: "tend_api_calls_total",
    help: "Calls to this peer that have ended, by the code of their problem.",
    labelNames: ["method", "code"],
    registers: [this.registry],
  });
  private readonly durations = new Histogram({
    name: "tend_api_call_duration_seconds",
    help: "How long this peer took over calls that are no streams.",
    labelNames: ["method"],
    buckets: DURATION_BUCKETS_SECONDS,
    registers: [this.registry],
  });

  constructor(sources: Sources) {
    this.sources = sources;
  }

  readonly countCall = (path: string, problem: Problem | undefined, elapsedMs?: number): void => {
    const method = shortNameOf(path);
    this.calls.inc({ method, code: problem?.code ?? "OK" });
    if (elapsedMs !== undefined) this.durations.observe({ method }, elapsedMs / 1000);
  };

  hook(): Hono {
    const routes = new Hono();
    routes.get("/metrics", async (context) => {
      const registry = Registry.merge([this.registry, await this.measure()]);
      return context.body(await registry.metrics(), 200, { "content-type": registry.contentType });
    });
    return routes;
  }

  /** Afresh for each scrape, so that what has been deleted is gone from it. */
  private async measure(): Promise<Registry> {
    const registry = new Registry();
    const view = { ...this.sources, store: await this.sources.state.store.status() };
    for (const { name, help, labelNames = [], read } of GAUGES) {
      const gauge = new Gauge({ name, help, labelNames, registers: [registry] });
      for (const [value, ...labels] of read(view)) gauge.labels(...labels).inc(Number(value));
    }
    return registry;
  }
}
