import { Problem } from "../apis/problem.ts";
import { flag, matching, text, wholeNumber } from "../apis/schema/fields.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { defineResource, presence, printable } from "../engine/module/index.ts";
import type { Claims } from "../engine/module/index.ts";
import { findUser } from "./accounts/lookup.ts";
import { nameOfId } from "./accounts/names.ts";
import { CHECKOUT } from "./checkouts/kind.ts";
import { refName, remoteOf, repositoryAddress, resolveRef } from "./checkouts/remote.ts";
import { changesIn, readCheckout, workIn, type Checkout } from "./checkouts/state.ts";
import type { CheckoutOptions } from "./checkouts/write.ts";
import { claimDirectory, DIRECTORY, initialAttributes } from "./paths/attributes.ts";
import { locateAsUser, locateToRemove, reachOfPath } from "./paths/locate.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";

type Wish = { url: string; commit: string; force: boolean; submodules: boolean } | null;

/** ssh reads these as lines of its configuration. */
const sshPath = matching(
  /^\/[^\0\n"%$\\]*$/,
  "an absolute path for ssh",
  'Start it with "/", and leave out ", %, $ and \\.',
);

export const git = defineResource({
  name: "git",
  summary: "A checkout of a git repository, at one commit.",
  example: `
    - git: { path: /opt/web, url: "https://example.com/web.git", ref: v2.1, depth: 1 }
    - git:
        path: /srv/shop
        url: git@example.com:team/shop.git
        ref: main
        owner: www-data
        keyFile: /etc/shop/deploy.key
        knownHosts: /etc/shop/known_hosts
  `,
  notes: [
    "Each run asks the repository which commit `ref` names, and a plan shows that commit. A whole " +
      "hash needs no network once it is checked out. Drift repair keeps to the commit of the last " +
      "run. Without `onBranch` the checkout is on no branch. A branch with commits of its own is never moved.",
    "Local changes stay while the commit does. If it is to move, they fail the step, as do " +
      "commits made on no branch, unless `force` is given; only then are edits drift. Files that git does not track are never " +
      "overwritten. A revert or a prune loses none of these, whatever `force` says.",
    "git always runs as the owner of the directory, with that user's configuration and keys. An " +
      "SSH server's key must be known already, unless `acceptHostKey` is given. A password is given only to the origin in `url`, " +
      "and is not stored in the checkout.",
    "The directory is made if it is missing, and must otherwise be empty or a checkout. In a " +
      "plan, later steps that look into one that would change are `unknown`.",
  ],
  kind: CHECKOUT,
  facets: { directory: DIRECTORY },
  result: {
    before: "The commit that it was at, or none.",
    after: "The commit that it is at.",
  },
  resultOf(states) {
    const { before, after } = states.at(-1) ?? {};
    const commitOf = (state: unknown): string | null => (state as Checkout | null)?.commit ?? null;
    return mapFromPlain({ before: commitOf(before), after: commitOf(after) });
  },
  subject: ["path"],
  parameters: {
    path: userPath().describe("The directory."),
    state: presence().describe("With `absent`, the directory is emptied."),
    url: repositoryAddress()
      .optional()
      .describe("The repository: a URL, `user@host:path`, or a path."),
    ref: refName()
      .default("HEAD")
      .describe("A branch, a tag or a commit's whole hash. `HEAD` is the default branch."),
    depth: wholeNumber(1).optional().describe("A new checkout gets only this many commits."),
    submodules: flag().default(false).describe("Checks out its submodules too."),
    onlyIfMissing: flag().optional().describe("A checkout that exists stays at its commit."),
    onBranch: flag()
      .optional()
      .describe("Whenever it moves, it is put on the branch that `ref` names."),
    force: flag().default(false).describe("Discards local changes."),
    owner: text().optional().describe("The user who owns the checkout. The default is `runAs`."),
    username: text().optional().describe("The user, for HTTP or HTTPS."),
    password: printable().optional().describe("That user's password or token."),
    keyFile: sshPath.optional().describe("A private key on the node, for SSH."),
    knownHosts: sshPath.optional().describe("A file on the node with the SSH server's key."),
    acceptHostKey: flag().optional().describe("Trusts an SSH server that is not known yet."),
  },
  syntax: { path: "path" },
  needs: [{ anyOf: ["url"], state: "present" }],
  reach: reachOfPath,

  async claims(spec, host): Promise<Claims<Wish, CheckoutOptions>> {
    const path = await expandHome(spec.path, host);
    const { url = "", ref, depth, submodules, force } = spec;
    if (spec.state === "absent") {
      const { id } = locateToRemove(path, host);
      const checkout = await readCheckout(id, host);
      const work = checkout && !force ? await workIn(id, checkout, host) : undefined;
      if (work !== undefined) throw wouldLose(id, work);
      return [{ id, part: "whole", wish: null }];
    }

    const place = await locateAsUser(path, host);
    const named = spec.owner ?? (place.maker && String(place.maker.uid));
    const owner = named === undefined ? undefined : await findUser(named, host);
    const initial = initialAttributes(place, "directory");
    const directory = claimDirectory(place, { initial, uid: owner?.uid, gid: owner?.gid });
    const { uid } = place.exists ? place.nearest.state : (owner ?? initial);
    if (owner && owner.uid !== uid) throw otherOwner(place.id, uid);

    const remote = remoteOf({ ...spec, url });
    const kept = spec.onlyIfMissing ? await readCheckout(place.id, host) : null;
    const wish = kept?.commit
      ? { url: kept.url, commit: kept.commit, force: false, submodules: false }
      : {
          url: remote.url,
          commit: await resolveRef(ref, { remote, uid }, host),
          force,
          submodules,
        };
    const options = { remote, depth, submodules, branch: spec.onBranch ? ref : undefined };
    return [...directory, { id: place.id, part: "whole", wish, options }];
  },

  want(wish: Wish, current, id): Checkout | null {
    if (!wish) return null;
    const { url, commit, force, submodules } = wish;
    const lacksSubmodules = !submodules && current?.lacksSubmodules === true;
    if (current?.commit === commit) {
      return { ...current, url, lacksSubmodules, edited: force ? [] : current.edited };
    }
    const changes = current && !force ? changesIn(current) : undefined;
    if (changes !== undefined) throw wouldLose(id, changes);
    return { url, commit, edited: [], isAdrift: false, lacksSubmodules };
  },
});

function wouldLose(id: string, work: string): Problem {
  return new Problem({
    code: "Refused",
    message: `the checkout in ${id} has ${work}`,
    remedy: 'Save that work elsewhere, or add "force: true" to discard it.',
  });
}

function otherOwner(id: string, uid: number): Problem {
  return new Problem({
    code: "Refused",
    message: `${id} belongs to ${nameOfId("passwd", uid)}, who is not the step's "owner"`,
    remedy: 'Give it away in an earlier "directory" step, with "recursive: true".',
  });
}
