import type { LocalInstance, Orders, ServiceRoute } from "./orders.ts";

/** The sum of all orders so far, for a thread that has to start afresh. */
export class StandingOrders {
  private readonly routes = new Map<string, ServiceRoute>();
  private readonly instances = new Map<string, LocalInstance>();
  private readonly drained = new Set<string>();
  private rest: Orders = {};

  add({ routes, instances, ...rest }: Orders): void {
    const given = Object.entries<unknown>(rest).filter(([, value]) => value !== undefined);
    this.rest = { ...this.rest, ...Object.fromEntries(given) };
    merge(this.routes, routes);
    merge(this.instances, instances);
    for (const [token, spec] of instances ?? []) if (!spec?.isDraining) this.drained.delete(token);
  }

  /** A new thread is not to give that instance requests either. */
  noteDrained(token: string): void {
    if (this.instances.get(token)?.isDraining) this.drained.add(token);
  }

  all(): Orders {
    const instances = [...this.instances].filter(([token]) => !this.drained.has(token));
    return { ...this.rest, routes: this.routes, instances: new Map(instances) };
  }
}

function merge<Value>(into: Map<string, Value>, changes?: Map<string, Value | null>): void {
  for (const [key, value] of changes ?? []) {
    if (value === null) into.delete(key);
    else into.set(key, value);
  }
}
