// A directory's git checkout. The directory itself is a path like any other.
import { join } from "node:path";
import { Unknowable, type ResourceKind } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { changesIn, readCheckout, workIn, type Checkout } from "./state.ts";
import { checkOut, empty, type CheckoutOptions } from "./write.ts";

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
      if (before?.commit === "") return "there was no commit to go back to";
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
