// The one place where a call, a stream or an HTTP request is let in or refused.
import { USER_ROLES, type UserRole } from "../../apis/kinds/role-binding.ts";
import { LIMITS } from "../../apis/limits.ts";
import { asProblem, hasCode, Problem } from "../../apis/problem.ts";
import { shortNameOf } from "../../apis/rpc/method.ts";
import { pause } from "../../apis/waiting.ts";
import type { State } from "../state/state.ts";
import { Allowance } from "./allowance.ts";
import type { AuditLog, Conclusion, Deed } from "./audit.ts";
import { Authenticator, callerOf } from "./authenticator.ts";
import type { Caller, Proof } from "./caller.ts";
import { POLICY } from "./policy.ts";
import { Quotas, SMALL_MESSAGE_BYTES, type Limits, type Share } from "./quotas.ts";
import { CLUSTER, describeNeed, isMet, SOMEWHERE, type Need } from "./roles.ts";
import type { Rule } from "./rule.ts";

const EXPIRY_CHECK_MS = 1000;
/** A refusal is checked against the store first, which a stranger must not set off at will. */
const SECOND_LOOKS = { perSecond: 50, burst: 200 };
/** Of what is audited and takes no role, each of which costs two writes. */
const FREE_DEEDS = { perSecond: 5, burst: 100 };
const NODE_LIMITS: Limits = { callsPerSecond: 2000, openCalls: 1000 };
/** A control peer relays for the whole fleet. */
const PEER_LIMITS: Limits = { callsPerSecond: 100_000, openCalls: 100_000 };
const CERTIFICATE_KINDS: Partial<Record<Rule["audience"], string>> = {
  nodes: "node",
  controlPeers: "node",
  invited: "invite",
};

/** A call that has been let in, whose request has yet to be read and authorized. */
export interface Pass extends Pick<Share, "receive"> {
  caller: Caller;
  mostBytes: number;
  /** Fires, with a Problem as its reason, if the caller loses the right while the call is open. */
  revoked: AbortSignal;
  authorize(request: unknown): Promise<void>;
  /** Throws if the caller has lost the right since. */
  confirm: () => void;
  /** Says how an authorized call went: its response, if it has just one, or its failure. */
  conclude(outcome: object | undefined): void;
  leave(): void;
}

interface Visit {
  path: string;
  rule: Rule;
  caller: Caller;
  /** Absent until it has been read. */
  request?: { value: unknown };
}

export class Gate {
  private readonly state: State;
  private readonly audit: AuditLog;
  private readonly authenticator: Authenticator;
  private readonly quotas = new Quotas();
  private readonly secondLooks = new Allowance();
  private readonly freeDeeds = new Allowance();
  private readonly open = new Map<Visit, AbortController>();

  constructor(state: State, audit: AuditLog) {
    this.state = state;
    this.audit = audit;
    this.authenticator = new Authenticator(state);
    state.cache.head.subscribe(() => this.review());
  }

  get openCalls(): number {
    return this.open.size;
  }

  /** Ends the calls of tokens as those expire, until the signal fires. */
  async watchExpiry(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.review(({ expiresAt }) => expiresAt <= Date.now());
      await pause(EXPIRY_CHECK_MS, signal);
    }
  }

  /** Goes by the headers alone, so that nothing is read from a caller who may not ask. */
  async enter(path: string, proof: Proof): Promise<Pass> {
    const rule = POLICY.get(path);
    if (!rule) throw denial("nobody may make this call", "Upgrade tend on this peer.");
    const visit: Visit = { path, rule, caller: callerOf(proof) };
    if (rule.audience !== "anyone") {
      await this.insist(visit, async () => {
        visit.caller = await this.authenticator.identify(proof);
        this.check(visit);
      });
    }

    const mostBytes = rule.isLarge ? LIMITS.messageBytes : SMALL_MESSAGE_BYTES;
    const share = this.quotas.take(accountOf(visit), this.limitsOf(visit), mostBytes);
    const revocation = new AbortController();
    this.open.set(visit, revocation);
    let conclusion: Conclusion | undefined;
    return {
      caller: visit.caller,
      mostBytes,
      revoked: revocation.signal,
      receive: (bytes) => share.receive(bytes),
      authorize: async (value) => {
        visit.request = { value };
        conclusion = await this.authorize(visit);
      },
      confirm: () => this.check(visit),
      conclude: (outcome = {}) =>
        conclusion?.(
          outcome instanceof Problem ? outcome : (rule.auditResult?.(outcome as never) ?? {}),
        ),
      leave: () => {
        if (this.open.delete(visit)) share.release();
      },
    };
  }

  private async authorize(visit: Visit): Promise<Conclusion | undefined> {
    const { caller } = visit;
    await this.insist(visit, () => this.check(visit));
    const deed = deedOf(visit);
    if (!deed || !this.audit.isWorthRecording(caller, deed)) return undefined;
    if (["accounts", "invited"].includes(visit.rule.audience)) {
      this.freeDeeds.spend(accountOf(visit), FREE_DEEDS);
    }
    // Nothing is changed on a right that another peer has just taken away.
    await this.state.sync();
    await this.insist(visit, () => this.check(visit));
    return this.audit.begin(caller, deed);
  }

  /** The right may have been given a moment ago, through another peer. */
  private async insist(visit: Visit, check: () => void | Promise<void>): Promise<void> {
    try {
      await check();
      return;
    } catch (error) {
      if (!hasCode(error, "Denied", "Unauthenticated")) throw error;
      this.secondLooks.spend(accountOf(visit), SECOND_LOOKS);
      await this.state.sync();
    }
    try {
      await check();
    } catch (error) {
      const { caller } = visit;
      if (caller.kind === "user" && hasCode(error, "Denied", "Unauthenticated")) {
        const unread = { action: shortNameOf(visit.path), objects: [] };
        this.audit.deny(caller, deedOf(visit) ?? unread, error);
      }
      throw error;
    }
  }

  private check({ rule, caller, request }: Visit): void {
    const { audience } = rule;
    const { world, cache } = this.state;
    if (audience === "anyone") return;
    if (caller.kind !== (CERTIFICATE_KINDS[audience] ?? "user")) {
      const remedy = "Operators use a User's credentials, and daemons their node's.";
      throw denial(`credentials of the kind "${caller.kind}" may not make this call`, remedy);
    }
    if (rule.worksUnloaded && !cache.isLoaded) return;
    this.authenticator.requireStanding(caller);
    if (audience === "controlPeers" && !this.authenticator.isControlPeer(caller)) {
      throw denial(`${caller.name} is not a control peer`, "Do this on one that is.");
    }

    if (caller.onlyReads && !isReading(rule)) {
      throw denial("the dashboard's token only reads", 'Use the CLI, or "tend token create".');
    }

    const role = USER_ROLES.find((it) => it === audience);
    const needs = [
      ...(request ? (rule.needs?.(request.value as never, world, caller) ?? []) : []),
      ...(role ? [leastOf(role, rule)] : []),
    ];
    const unmet = needs.find((need) => !isMet(world, caller.name, need));
    if (!unmet) return;
    const remedy =
      'Ask for a RoleBinding, or give -n. "tend whoami" shows the roles that you have.';
    throw denial(`${caller.name} may not do that: it takes ${describeNeed(unmet)}`, remedy);
  }

  private review(isAffected: (caller: Caller) => boolean = () => true): void {
    for (const [visit, revocation] of this.open) {
      // A change that has begun runs to its end, even if it takes its author's right away.
      if (visit.rule.audit && visit.request && !visit.rule.isStream) continue;
      try {
        if (isAffected(visit.caller)) this.check(visit);
      } catch (error) {
        revocation.abort(asProblem(error));
      }
    }
  }

  private limitsOf({ caller }: Visit): Limits {
    if (caller.kind !== "node") return this.state.world.settings.limits;
    return this.authenticator.isControlPeer(caller) ? PEER_LIMITS : NODE_LIMITS;
  }
}

/** What takes no role and changes something is audited. */
function isReading({ audience, audit }: Rule): boolean {
  return audience === "viewer" || (audience === "accounts" && !audit);
}

function leastOf(role: UserRole, { needs }: Rule): Need {
  return { role, namespace: needs ? SOMEWHERE : CLUSTER };
}

/**
 * Public calls are counted apart, so that one who is throttled still gets to be told so. They go by
 * the credential, which may be a revoked one of a user who has others.
 */
function accountOf({ caller: { kind, name, id }, rule }: Visit): string {
  if (kind === "stranger") return `the address ${name}`;
  return rule.audience === "anyone" ? `the probe of ${kind} ${name} ${id}` : `the ${kind} ${name}`;
}

function deedOf({ rule, request }: Visit): Deed | undefined {
  return request && rule.audit?.(request.value as never);
}

function denial(message: string, remedy: string): Problem {
  return new Problem({ code: "Denied", message, remedy });
}
