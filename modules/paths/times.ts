// When a file was last modified, which `touch` moves on.
import { futimesSync, lstatSync } from "node:fs";
import type { Facet, ResourceKind } from "../../engine/module/index.ts";
import { requireEntitled } from "./entitlement.ts";
import { requireOpenedAt, withOpen } from "./state.ts";
import { changing } from "./write.ts";

/** In milliseconds since 1970. */
type Time = number;

const TIME: ResourceKind<Time> = {
  name: "time",
  read(id) {
    const stats = lstatSync(id, { throwIfNoEntry: false });
    return stats ? Math.round(stats.mtimeMs) : null;
  },

  async write({ id, after }, host) {
    if (after === null || !lstatSync(id, { throwIfNoEntry: false })) return;
    await requireEntitled(id, lstatSync(id).isFile() ? "content" : "attributes", host);
    await changing(id, () =>
      withOpen(id, (descriptor) => {
        requireOpenedAt(descriptor, id);
        futimesSync(descriptor, after / 1000, after / 1000);
      }),
    );
  },

  view: ({ id, after }) => ({ lines: after === null ? [] : [`touch ${id}`] }),
  // A later time is that of a later change, and stays.
  undo: { merge: (_, current) => current },
  isInert: true,
};

/** A repair leaves any later time alone. */
export const TOUCHED: Facet<Time, { at: Time }> = {
  kind: TIME,
  want: ({ at }, current) => Math.max(at, current ?? 0),
};
