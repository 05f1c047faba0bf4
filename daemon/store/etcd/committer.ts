import { randomUUID } from "node:crypto";
import type { ICompare, IRequestOp, ITxnRequest, ITxnResponse } from "etcd3";
import { MiB } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";
import { leaseEnded } from "../problems.ts";
import type { CallOptions, Guard, Operation, Outcome, Transaction } from "../store.ts";
import { bytesIn, checkTransaction } from "../transaction.ts";
import { type Cluster, DEFAULT_TIMEOUT_MS, PATIENCE_MS } from "./cluster.ts";
import { says } from "./failures.ts";
import type { Keyspace } from "./keyspace.ts";
import { grantLease, renewLease } from "./leases.ts";

const RECEIPT_TTL_SECONDS = 120;
/** A lease takes receipts only while young, so that each outlives the call that wrote it. */
const RECEIPT_LEASE_USE_MS = 30_000;
/** A large write is slow by nature, and a second copy would only slow it more. */
const PATIENCE_MS_PER_MIB = 1000;

const APPLIED = Buffer.from("applied");
const REJECTED = Buffer.from("rejected");

interface Receipt {
  key: Buffer;
  lease: string;
}

/**
 * Makes a transaction safe to send many times. The first copy to arrive leaves a receipt of its
 * outcome, and any other copy only reads that. Receipts go when their lease expires; a copy delayed
 * even longer names that same lease, so etcd refuses it.
 */
export class Committer {
  private readonly cluster: Cluster;
  private readonly keys: Keyspace;
  private receiptLease: { id: string; usableUntil: number } | undefined;

  constructor(cluster: Cluster, keys: Keyspace) {
    this.cluster = cluster;
    this.keys = keys;
  }

  async commit(transaction: Transaction, options?: CallOptions): Promise<Outcome> {
    checkTransaction(transaction);
    const deadline = performance.now() + (options?.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const rest = (): CallOptions => ({ timeoutMs: deadline - performance.now() });
    const patienceMs = PATIENCE_MS + (PATIENCE_MS_PER_MIB * bytesIn(transaction.operations)) / MiB;

    while (true) {
      const lease = await this.leaseForReceipts(rest());
      const receipt = { key: this.keys.receipt(randomUUID()), lease };
      let copies = 0;
      try {
        return await this.cluster.ask(
          async (endpoint, signal) => {
            const copy = ++copies;
            const request = this.request(transaction, receipt, copy > 1);
            const outcome = outcomeOf(await endpoint.call("txn", request, signal));
            // The first copy leaves no receipt of a rejection, so a later one may yet be applied.
            if (!outcome.committed && copy === 1 && copies > 1) throw new Error("superseded");
            return outcome;
          },
          { ...rest(), patienceMs },
        );
      } catch (error) {
        if (!says(error, "lease not found")) throw error;
      }

      if (await renewLease(this.cluster, lease, rest())) throw leaseEnded();
      this.receiptLease = undefined;
      if (copies > 1) throw receiptLost();
    }
  }

  private async leaseForReceipts(options: CallOptions): Promise<string> {
    if (!this.receiptLease || performance.now() > this.receiptLease.usableUntil) {
      // Until it is granted each caller asks for its own, so none waits on another's deadline.
      const usableUntil = performance.now() + RECEIPT_LEASE_USE_MS;
      const id = await grantLease(this.cluster, RECEIPT_TTL_SECONDS, options);
      this.receiptLease = { id, usableUntil };
    }
    return this.receiptLease.id;
  }

  private request(transaction: Transaction, receipt: Receipt, isRepeat: boolean): ITxnRequest {
    const leave = (value: Buffer): IRequestOp => ({ request_put: { ...receipt, value } });
    const isFirstToArrive: ICompare = {
      key: receipt.key,
      target: "Create",
      result: "Equal",
      create_revision: 0,
    };
    // An earlier copy may still be on its way, and must not succeed once "no" has been said.
    const reject = { request_txn: { compare: [isFirstToArrive], success: [leave(REJECTED)] } };

    return {
      compare: [isFirstToArrive, ...transaction.guards.map((guard) => this.compare(guard))],
      // Never nested, as etcd's quota overlooks the writes of a nested transaction.
      success: [...transaction.operations.map((each) => this.operation(each)), leave(APPLIED)],
      failure: [{ request_range: { key: receipt.key } }, ...(isRepeat ? [reject] : [])],
    };
  }

  private compare(guard: Guard): ICompare {
    const key = this.keys.key(guard.key);
    return "modRevision" in guard
      ? { key, target: "Mod", result: "Equal", mod_revision: guard.modRevision }
      : { key, target: "Create", result: "Equal", create_revision: guard.createRevision };
  }

  private operation(operation: Operation): IRequestOp {
    switch (operation.kind) {
      case "put": {
        const { key, value, lease = "0" } = operation;
        return { request_put: { key: this.keys.key(key), value, lease } };
      }
      case "delete":
        return { request_delete_range: { key: this.keys.key(operation.key) } };
      case "deletePrefix":
        return { request_delete_range: this.keys.range(operation.prefix) };
    }
  }
}

function outcomeOf({ succeeded, header, responses: [response] }: ITxnResponse): Outcome {
  if (succeeded) return { committed: true, revision: Number(header.revision) };
  const receipt = response?.response_range.kvs[0];
  return receipt?.value.equals(APPLIED)
    ? { committed: true, revision: Number(receipt.mod_revision) }
    : { committed: false };
}

function receiptLost(): Problem {
  return new Problem({
    code: "NoQuorum",
    message: "the store was without quorum for so long that a write's outcome is unknown",
    remedy: "Look whether the change was made, and make it again if not.",
  });
}
