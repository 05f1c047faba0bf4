import { Notifier } from "../../../apis/waiting.ts";
import { digestOfLayout, type Layout, type Member } from "../../network/layout.ts";
import type { NetworkNews } from "../../network/messages.ts";
import { placedIn, type ServiceRecord } from "../../network/records.ts";

export interface KeptView {
  layout: Layout;
  services: [string, ServiceRecord][];
}

/** What a node has last heard of one Network. It is good for as long as the node has one subnet there. */
export class View {
  readonly changed = new Notifier();
  readonly services = new Map<string, ServiceRecord>();
  readonly node: string;
  layout: Layout;
  digest: string;
  /** For each node, the services that have an instance there. */
  private readonly servicesByNode = new Map<string, Set<string>>();

  constructor(node: string, { layout, services }: KeptView) {
    this.node = node;
    this.layout = layout;
    this.digest = digestOfLayout(layout);
    for (const [service, record] of services) this.set(service, record);
  }

  /** The view itself once it has taken the news in, or else a new one. */
  static after(old: View | undefined, node: string, news: NetworkNews): View | undefined {
    const layout = news.layout ?? old?.layout;
    if (!layout) return undefined;
    const view = old?.isStill(layout)
      ? old
      : new View(node, { layout, services: old?.toKept().services ?? [] });
    if (news.layout) [view.layout, view.digest] = [layout, digestOfLayout(layout)];
    if (news.isWhole) for (const service of view.services.keys()) view.set(service, null);
    for (const [service, record] of news.services) view.set(service, record);
    view.changed.notify();
    return view;
  }

  get own(): Member {
    return memberIn(this.layout, this.node);
  }

  /** Whether the workloads that have been attached by it can stay under that layout. */
  isStill(layout: Layout): boolean {
    return (
      layout.uuid === this.layout.uuid && memberIn(layout, this.node).subnet === this.own.subnet
    );
  }

  toKept(): KeptView {
    return { layout: this.layout, services: [...this.services] };
  }

  servicesOn(node: string): ReadonlySet<string> {
    return this.servicesByNode.get(node) ?? new Set();
  }

  private set(service: string, record: ServiceRecord | null): void {
    const old = this.services.get(service);
    for (const [, { node }] of old ? placedIn(old) : []) {
      this.servicesByNode.get(node)?.delete(service);
      if (this.servicesOn(node).size === 0) this.servicesByNode.delete(node);
    }
    if (record) this.services.set(service, record);
    else this.services.delete(service);
    for (const [, { node }] of record ? placedIn(record) : []) {
      this.servicesByNode.set(
        node,
        (this.servicesByNode.get(node) ?? new Set<string>()).add(service),
      );
    }
  }
}

function memberIn({ name, members }: Layout, node: string): Member {
  const member = members.find((it) => it.node === node);
  if (member) return member;
  throw new Error(`${node} was told of the Network ${name}, which it is not on`);
}
