import { digestOf } from "../../apis/digest.ts";
import type { RepositorySpec } from "../../apis/kinds/repository.ts";
import { Problem } from "../../apis/problem.ts";
import type { Credentials } from "./access.ts";
import type { Wanted } from "./checkout.ts";
import { latestBranches, tipOf, type Tip } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import { requireSignature } from "./signatures.ts";

export interface RemoteParts {
  name: string;
  spec: RepositorySpec;
  mirror: Mirror;
  credentials(): Promise<Credentials>;
  /** The commits that have been found signed, each with the keys. */
  signed: { has(key: string): boolean; set(key: string, value: true): unknown };
  signal: AbortSignal;
}

/** A Repository for the length of one sync, plan or apply. All of that sees one commit at each ref. */
export class Remote {
  readonly spec: RepositorySpec;
  private readonly parts: RemoteParts;
  private readonly fetches = new Map<string, Promise<void>>();
  private readonly tips = new Map<string, Promise<Tip>>();
  private knownCredentials: Promise<Credentials> | undefined;

  constructor(parts: RemoteParts) {
    this.spec = parts.spec;
    this.parts = parts;
  }

  get folder(): string {
    return this.parts.mirror.folder;
  }

  credentials(): Promise<Credentials> {
    return (this.knownCredentials ??= this.parts.credentials());
  }

  /** One fetch brings all branches and tags. */
  fetch(ref: string): Promise<void> {
    const { mirror, signal } = this.parts;
    const key = /^refs\/(?!heads\/|tags\/)/.test(ref) ? ref : "";
    const fetch =
      this.fetches.get(key) ??
      this.credentials().then((credentials) => mirror.fetch({ credentials, ref, signal }));
    this.fetches.set(key, fetch);
    return fetch;
  }

  tip(ref: string): Promise<Tip> {
    const tip = this.tips.get(ref) ?? this.lookUp(ref);
    this.tips.set(ref, tip);
    return tip;
  }

  async verify(commit: string): Promise<void> {
    const { mirror, signed } = this.parts;
    const { signedBy } = this.spec;
    const key = digestOf(JSON.stringify([commit, signedBy]));
    if (!signedBy || signed.has(key)) return;
    await mirror.inTurn(() => requireSignature(mirror.folder, commit, signedBy));
    signed.set(key, true);
  }

  /** The commit at a ref, if it may be used. */
  async commitAt(ref: string): Promise<string> {
    const { commit } = await this.tip(ref);
    await this.verify(commit);
    return commit;
  }

  wanted(name: "manifests" | "steps", tree: string, path: string): Wanted {
    return { folder: this.folder, name, tree, path };
  }

  private async lookUp(ref: string): Promise<Tip> {
    await this.fetch(ref);
    const tip = await tipOf(this.folder, ref);
    if (tip) return tip;
    const branches = await latestBranches(this.folder);
    const others =
      branches.length > 0 ? `Its latest branches: ${branches.join(", ")}.` : "It has no branches.";
    throw new Problem({
      code: "NotFound",
      message: `Repository "${this.parts.name}" has no branch, tag or commit "${ref}"`,
      remedy: `Push it, or correct "ref". ${others}`,
    });
  }
}
