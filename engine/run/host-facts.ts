import { lazyFacts } from "../facts/index.ts";
import { LazyMap } from "../template/contract.ts";

/** This host's facts, as they are since the last change that the run made. */
export class HostFacts {
  readonly map: LazyMap;
  private readonly signal: AbortSignal;
  private readonly first: LazyMap;
  private latest: LazyMap;

  constructor(signal: AbortSignal) {
    this.signal = signal;
    this.first = this.latest = lazyFacts({ signal });
    this.map = new LazyMap(
      () => this.latest.keys(),
      // People name things after the time, and expect the same name in the next step.
      (name) => (name === "date_time" ? this.first : this.latest).get(name),
    );
  }

  forget(): void {
    this.latest = lazyFacts({ signal: this.signal });
  }
}
