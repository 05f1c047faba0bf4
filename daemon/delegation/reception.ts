import { Problem } from "../../apis/problem.ts";
import type { Sealer } from "../identity/sealing.ts";
import { PinReader } from "../runs/jobs.ts";
import type { PinnedInputs } from "../runs/pins.ts";
import type { DelegationRecord, JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";
import { cutOff, isOpen, lost, reasonToDrop } from "./standing.ts";

/** All that a node is told of a step that it is to perform for another. */
export interface Visit extends Pick<PinnedInputs, "groups"> {
  job: string;
  from: string;
  isPlan: boolean;
  /** The digest of the pinned TaskBook. */
  taskBook: string;
  /** JSON text, as the asking node wrote it. */
  commission: string;
}

/** A control peer's side of the conversation with the nodes that steps are delegated to. */
export class Reception {
  private readonly state: State;
  private readonly sealer: Sealer;
  private readonly pins: PinReader;

  constructor(state: State, sealer: Sealer) {
    this.state = state;
    this.sealer = sealer;
    this.pins = new PinReader(state.blobs);
  }

  /** Grants it to one attempt for good. A second shows that the first was cut off. */
  async take(id: string, node: string, attempt: string): Promise<Visit | undefined> {
    const { state } = this;
    const { delegations, gates } = state.cache;
    if (!delegations.row(id) || delegations.get(id)?.attempt !== undefined) await state.sync();
    return state.amend(id, async () => {
      const guards = [delegations.unchanged(id), gates.unchanged(groupOf(id))];
      const found = this.openAt(id, node);
      if (!found) return { result: undefined };

      const { record } = found;
      const isSecond = (record.attempt ?? attempt) !== attempt;
      const loss = isSecond ? cutOff(`tend stopped on ${node}`) : reasonToDrop(state, id, record);
      const next = loss ? lost(record, loss) : { ...record, attempt };
      const result = loss ? undefined : await this.visitOf(id, record, found.job);
      return { guards, operations: [delegations.put(id, next)], result };
    });
  }

  async fetch(id: string, node: string, digest: string): Promise<Buffer> {
    if (this.openAt(id, node)?.record.attempt === undefined) await this.state.sync();
    const found = this.openAt(id, node);
    if (found?.record.attempt !== undefined) {
      const { files = {} } = await this.pins.book(found.job);
      const isPinned = digest === found.job.book || Object.values(files).includes(digest);
      if (isPinned) return this.state.blobs.get(digest);
    }
    const message = `that content is not part of a step that is delegated to ${node}`;
    throw new Problem({ code: "Denied", message, remedy: "Run the TaskBook again." });
  }

  /** If it has been given up meanwhile, that stands. */
  async finish(id: string, node: string, attempt: string, text: string): Promise<void> {
    const { state } = this;
    const { delegations } = state.cache;
    const own = (): DelegationRecord | undefined => {
      const record = this.openAt(id, node)?.record;
      return record?.attempt === attempt ? record : undefined;
    };
    if (!own()) await state.sync();
    if (!own()) return;

    const reply = await state.blobs.put(await this.sealer.seal(Buffer.from(text)));
    await state.amend(id, () => {
      const record = own();
      const operations = record && [
        delegations.put(id, { ...record, commission: undefined, reply }),
      ];
      return { guards: [delegations.unchanged(id)], operations, result: undefined };
    });
  }

  private openAt(
    id: string,
    node: string,
  ): { record: DelegationRecord; job: JobRecord } | undefined {
    const { delegations, jobs } = this.state.cache;
    const [record, job] = [delegations.get(id), jobs.get(groupOf(id))];
    return job && isOpen(record) && record.node === node ? { record, job } : undefined;
  }

  private async visitOf(id: string, record: DelegationRecord, job: JobRecord): Promise<Visit> {
    const sealed = await this.state.blobs.get(record.commission ?? "");
    return {
      job: groupOf(id),
      from: record.from,
      isPlan: job.isPlan,
      taskBook: job.book,
      groups: (await this.pins.inputs(job)).pinned.groups,
      commission: (await this.sealer.open(sealed)).toString(),
    };
  }
}
