/**
 * What steps have seen of the host, for the steps right after them. It is forgotten as soon as the
 * run waits for anything, and nothing is kept while a step changes the host.
 */
export class Glimpses {
  private readonly seen = new Set<string>();
  private isChanging = false;

  has(finding: string): boolean {
    return this.seen.has(finding);
  }

  add(finding: string): void {
    if (this.isChanging) return;
    if (this.seen.size === 0) setImmediate(() => this.seen.clear());
    this.seen.add(finding);
  }

  /** Until the step ends. */
  suspend(): void {
    this.isChanging = true;
    this.seen.clear();
  }

  resume(): void {
    this.isChanging = false;
  }
}
