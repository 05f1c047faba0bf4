import type { Host } from "../module/host.ts";
import { Overlay, Unknowable } from "../module/overlay.ts";
import type { Change, Resource, ResourceKind } from "../module/resource.ts";

/** What a plan takes the host to be, after the steps so far. In a real run it stays empty. */
export class Forecast {
  /** Why the host may differ in ways that no overlay shows. */
  doubt: string | undefined;
  /** Why directories and links that are missing now may not be. */
  doubtOfPaths: string | undefined;
  private readonly overlays = new Map<string, Overlay<unknown>>();

  get hasChanges(): boolean {
    return this.doubt !== undefined || [...this.overlays.values()].some((it) => !it.isEmpty);
  }

  /** One that starts out alike, and whose changes this one never sees. */
  fork(): Forecast {
    const fork = new Forecast();
    fork.doubt = this.doubt;
    fork.doubtOfPaths = this.doubtOfPaths;
    for (const [name, overlay] of this.overlays) fork.overlays.set(name, overlay.copy());
    return fork;
  }

  overlay<State>({ name }: { name: string }): Overlay<State> {
    const overlay = this.overlays.get(name) ?? new Overlay();
    this.overlays.set(name, overlay);
    return overlay as Overlay<State>;
  }

  expect(kind: ResourceKind, change: Change, host: Host): void {
    const overlay = this.overlay(kind);
    kind.foresee?.(change, overlay, host);
    overlay.set(change.id, change.after);
    const doubt = kind.doubtOf?.(change);
    this.doubt = doubt ?? this.doubt;
    if (kind.bringsPaths && change.after !== null) this.doubtOfPaths = doubt ?? this.doubtOfPaths;
  }

  distrustReach(reach: () => Resource[], doubt: string): void {
    try {
      this.distrust(reach(), doubt);
    } catch {
      // The way to what it reaches is itself unknown or closed, so later steps stop there too.
      this.distrust([], doubt);
    }
  }

  distrust(resources: Resource[], doubt: string): void {
    this.doubt = doubt;
    for (const { kind, id } of resources) this.overlay(kind).set(id, new Unknowable(doubt));
  }
}
