// A directory's git checkout. The directory itself is a path like any other.
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import {
  Unknowable,
  type Change,
  type Host,
  type ResourceKind,
} from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { readPath } from "../paths/state.ts";
import { writePath } from "../paths/write.ts";
import type { Git, Remote } from "./git.ts";
import { changesIn, gitIn, readCheckout, workIn, type Checkout } from "./state.ts";

export interface CheckoutOptions {
  remote: Remote;
  depth: number | undefined;
  submodules: boolean;
}

export const CHECKOUT: ResourceKind<Checkout, CheckoutOptions> = {
  name: "checkout",
  read: readCheckout,

  async write({ id, before, after }, host, options) {
    if (!after) return empty(id, host);
    try {
      await checkOut({ id, before, after }, host, options);
    } catch (error) {
      if (!before) await empty(id, host);
      throw error;
    }
  },

  view({ id, before, after }) {
    if (!after) return { lines: [`remove the checkout in ${id}`] };
    if (!before) return { lines: [`clone ${after.url} into ${id} at ${after.commit}`] };
    const moved = (["url", "commit"] as const).filter((key) => before[key] !== after[key]);
    const discarded = before.edited.filter((name) => !after.edited.includes(name));
    const lines = [
      ...moved.map((key) => `${key} of ${id}: ${before[key] || "none"} -> ${after[key]}`),
      ...discarded.map((name) => `discard the local changes to ${join(id, name)}`),
    ];
    const addsSubmodules = before.lacksSubmodules && !after.lacksSubmodules;
    return { lines: addsSubmodules ? [...lines, `check out the submodules of ${id}`] : lines };
  },

  foresee({ id, after }, _, host) {
    if (after) host.overlay(PATH).set(id, new Unknowable(doubtAbout(id)));
    else for (const name of namesOnHost(id)) host.overlay(PATH).set(join(id, name), null);
  },
  doubtOf: ({ id, after }) => (after ? doubtAbout(id) : undefined),
  watched: (id) => [join(id, ".git", "HEAD")],

  undo: {
    obstacle({ before, after }) {
      if (before && !after) return "a checkout that is removed is not kept";
      const isDiscarded = before && after && after.edited.length < before.edited.length;
      return isDiscarded ? "local changes that are discarded are not kept" : undefined;
    },

    merge({ before, after }, current) {
      if (!current || !after) return current;
      if (current.commit !== after.commit) return undefined;
      if (!before) return null;
      const url = current.url === after.url ? before.url : current.url;
      return { ...current, url, commit: before.commit };
    },

    async objection({ id, before, after }, host) {
      if (!before || before.commit === after?.commit) return undefined;
      const work = after ? changesIn(before) : await workIn(id, before, host);
      return work && `it has ${work}`;
    },
  },
};

function doubtAbout(id: string): string {
  return `depends on the checkout in ${id}, which a plan does not make`;
}

async function checkOut(
  { id, before, after }: Change<Checkout> & { after: Checkout },
  host: Host,
  options: CheckoutOptions | undefined,
): Promise<void> {
  const { url, commit } = after;
  // A revert may go back to another repository, which these credentials are not meant for.
  const remote = options?.remote.url === url ? options.remote : { url };
  const git = gitIn(id, host, remote);
  const setOrigin = async (to: string): Promise<void> => {
    await git.say("config", "--", "remote.origin.url", to);
  };
  if (!before) await git.say("init", "--quiet");
  if (!before?.url) await git.say("remote", "add", "--", "origin", url);
  else if (before.url !== url) await setOrigin(url);

  const discards = before !== null && after.edited.length < before.edited.length;
  if (before?.commit !== commit || discards) {
    try {
      await obtain(git, commit, await depthFor(git, before, options?.depth));
      // Without a ref, git would in time delete the commit that a revert goes back to.
      if (before?.commit) await git.say("update-ref", "refs/tend/previous", before.commit);
      // A checkout with --force would overwrite untracked files too.
      if (discards) await git.say("reset", "--quiet", "--hard");
      await git.say("checkout", "--quiet", "--detach", "--no-overwrite-ignore", commit, "--");
    } catch (error) {
      if (before?.url && before.url !== url) await setOrigin(before.url);
      throw error;
    }
    await git.say("update-ref", "refs/tend/current", commit);
  }
  if (options?.submodules) {
    await git.say("submodule", "--quiet", "sync", "--recursive");
    const manner = discards ? ["--force"] : [];
    await git.say(
      "submodule",
      "--quiet",
      "update",
      "--init",
      "--recursive",
      "--checkout",
      ...manner,
    );
  }
}

/** A depth never cuts the history of a checkout that has all of it. */
async function depthFor(
  git: Git,
  before: Checkout | null,
  depth?: number,
): Promise<number | undefined> {
  if (!before?.commit) return depth;
  return (await git.say("rev-parse", "--is-shallow-repository")) === "true" ? depth : undefined;
}

async function obtain(git: Git, commit: string, depth: number | undefined): Promise<void> {
  const isHere = async (): Promise<boolean> =>
    (await git.ask("cat-file", "-e", `${commit}^{commit}`)) !== undefined;
  if (await isHere()) return;
  const fetch = ["fetch", "--quiet", "--no-recurse-submodules"];
  const wanted = depth === undefined ? ["origin"] : [`--depth=${depth}`, "origin", commit];
  await git.say(...fetch, ...wanted);
  // It may be on no branch, as a pull request is.
  if (!(await isHere())) await git.ask(...fetch, "origin", commit);
  if (await isHere()) return;
  throw new Problem({
    code: "StepFailed",
    message: `the repository has no commit ${commit}`,
    remedy: 'Push it, or correct "ref".',
  });
}

/** `.git` goes last, so that what a failure leaves is still known for a checkout. */
async function empty(id: string, host: Host): Promise<void> {
  const names = namesOnHost(id).sort((a, b) => Number(a === ".git") - Number(b === ".git"));
  for (const path of names.map((name) => join(id, name))) {
    const before = readPath(path, { withContent: false });
    await writePath({ id: path, before, after: null }, host, {});
  }
}
