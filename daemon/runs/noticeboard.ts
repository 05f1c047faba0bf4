import type { MessageInitShape } from "@bufbuild/protobuf";
import type { NoticeSchema } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Config, CONFIG_NAME } from "../../apis/kinds/config.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Notifier } from "../../apis/waiting.ts";
import { paceFor } from "../../client/pace.ts";
import { digestOfPostings } from "../beacons/postings.ts";
import { isBudgeted } from "../coordination/budgets.ts";
import { Offers } from "../delegation/offers.ts";
import { peersOf } from "../identity/registrar.ts";
import { hasServices } from "../services/feed.ts";
import { ONLY } from "../state/cache.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import { assignedTo, idOfBook } from "./assignments.ts";
import { isCancelled, isOwed } from "./gates.ts";
import { pauseOfBook, pauseOfNode } from "./pauses.ts";
import { hasNodeEnded, unfinishedNodes } from "./run-records.ts";

/** How soon an idle stream notices that this peer has been cut off. */
const CHECK_EVERY_MS = 1000;
const LONGEST_WAIT_MS = 3_600_000;
/** Of runs, and of plans. A node hears of the rest as it finishes these. */
const JOBS_LISTED = 50;

type Notice = MessageInitShape<typeof NoticeSchema>;

interface Posted {
  id: string;
  text: string;
  peer: string;
}

interface Reader {
  jobs: Set<string>;
  woken: Notifier;
  isDue: boolean;
}

/** Tells each attached node what waits for it. A change wakes only the nodes that it concerns. */
export class Noticeboard {
  private readonly state: State;
  private readonly offers: Offers;
  private readonly readers = new Map<string, Set<Reader>>();
  private readonly questions = new Map<string, Set<Posted>>();
  /** One for all readers, while there are any. */
  private checks: NodeJS.Timeout | undefined;

  constructor(state: State) {
    const { cache } = state;
    this.state = state;
    this.offers = new Offers(cache, (node) => this.wake(node));
    const wakeAll = (): void => this.wakeAll();
    const wakeNodesOf = (id: string): void => {
      const job = cache.jobs.row(id);
      for (const node of job ? unfinishedNodes(cache, job) : []) this.wake(node, id);
    };
    cache.head.subscribe(wakeAll);
    cache.pauses.subscribe(wakeAll);
    cache.members.subscribe((id) => this.wake(nameOf(id)));
    cache.jobs.subscribe(wakeNodesOf);
    cache.gates.subscribe(wakeNodesOf);
    cache.results.subscribe((id) => {
      if (hasNodeEnded(cache, groupOf(id), nameOf(id))) this.wake(nameOf(id));
    });
  }

  isAttached(node: string): boolean {
    return this.readers.has(node);
  }

  /** Puts a question in a node's notices. Returns what takes it out again. */
  post(node: string, question: Posted): () => void {
    const posted = this.questions.get(node) ?? new Set();
    this.questions.set(node, posted.add(question));
    this.wake(node);
    return () => {
      posted.delete(question);
      if (posted.size === 0) this.questions.delete(node);
    };
  }

  async *noticesFor(node: string, signal: AbortSignal): AsyncGenerator<Notice> {
    const own = this.state.cache.jobs.rows().filter(({ value }) => value.nodes.includes(node));
    const reader = { jobs: new Set(own.map(({ id }) => id)), woken: new Notifier(), isDue: true };
    const readers = this.readers.get(node) ?? new Set();
    this.readers.set(node, readers.add(reader));
    this.checks ??= setInterval(() => this.state.isCutOff() && this.wakeAll(), CHECK_EVERY_MS);
    try {
      let sent = "";
      while (!signal.aborted) {
        this.state.throwIfCutOff();
        if (!(await reader.woken.until(() => reader.isDue, LONGEST_WAIT_MS, signal))) continue;
        reader.isDue = false;
        const notice = this.noticeOf(node, reader);
        const text = JSON.stringify(notice);
        if (text !== sent) yield notice;
        sent = text;
      }
    } finally {
      readers.delete(reader);
      if (readers.size === 0) this.readers.delete(node);
      if (this.readers.size === 0) {
        clearInterval(this.checks);
        this.checks = undefined;
      }
    }
  }

  private wakeAll(): void {
    for (const node of this.readers.keys()) this.wake(node);
  }

  private wake(node: string, newJob?: string): void {
    for (const reader of this.readers.get(node) ?? []) {
      if (newJob !== undefined) reader.jobs.add(newJob);
      reader.isDue = true;
      reader.woken.notify();
    }
  }

  private noticeOf(node: string, reader: Reader): Notice {
    const { cache, world } = this.state;
    const isOver = (id: string): boolean =>
      hasNodeEnded(cache, id, node) && !isOwed(cache, id, node);
    const known = [...reader.jobs].flatMap((id) => (isOver(id) ? [] : (cache.jobs.row(id) ?? [])));
    reader.jobs = new Set(known.map(({ id }) => id));
    // One that it has started is resumed before any other can touch the host.
    const rank = ({ id, createRevision }: Row<JobRecord>): number =>
      cache.results.row(`${id}/${node}`) ? -1 / createRevision : createRevision;
    const jobs = known
      .filter(({ id }) => isOwed(cache, id, node))
      .sort((a, b) => rank(a) - rank(b));
    const taskBooks = assignedTo(world, node).map(idOfBook);
    const hasBudget = isBudgeted(world, node);
    const listed = [false, true].flatMap((isPlan) =>
      jobs.filter(({ value }) => value.isPlan === isPlan).slice(0, JOBS_LISTED),
    );
    const self = world.find(Node, "", node);
    const roles = self && specIn(Node, self).roles;
    const { epoch, trustNumber = 1, gossip } = cache.cluster.get(ONLY) ?? {};
    return {
      roles,
      // A control peer's own agent stays with it.
      pace: roles?.includes("control") ? 1 : paceFor(world.fleet.nodes.length),
      trustNumber,
      gossipKeys: `${epoch ?? ""}-${gossip?.number ?? 0}`,
      controlPeers: peersOf(world),
      config: world.find(Config, "", CONFIG_NAME)?.body.spec ?? "",
      jobs: listed.map(({ id, value }) => ({
        id,
        isPlan: value.isPlan,
        isCancelled: isCancelled(cache.gates.get(id)),
        taskBook: `${splitId(id).namespace}/${value.taskBook}`,
        isBackground: value.company === "background" || value.company === "overlapping",
        // A TaskBook has one hold on a node's slot, which the first of two runs would free.
        mayOverlap: value.company === "overlapping" && !hasBudget,
        isExclusive: value.company === "exclusive",
      })),
      taskBooks,
      pausedTaskBooks: taskBooks.filter((id) => pauseOfNode(cache, node) ?? pauseOfBook(cache, id)),
      isBudgeted: hasBudget,
      delegations: this.offers.to(node),
      beacons: digestOfPostings(world, node),
      hasNetworks: cache.networks.rows().some(({ id }) => cache.members.row(`${id}/${node}`)),
      hasServices: hasServices(this.state, node),
      questions: [...(this.questions.get(node) ?? [])],
    };
  }
}
