import { expect, test } from "vitest";
import { Problem } from "../../../apis/problem.ts";
import { takeSnapshot } from "../../../daemon/backup/snapshot.ts";
import type { Keyring } from "../../../daemon/identity/keyring.ts";
import { ONLY } from "../../../daemon/state/cache.ts";
import { Tables } from "../../../daemon/state/tables.ts";
import { Blobs } from "../../../daemon/store/blobs.ts";
import { embeddedStore, write } from "../store/fixtures.ts";

test("a store that is too full to be written to can still be backed up", async () => {
  const store = await embeddedStore();
  await write(store, new Tables().head.put(ONLY, {}));
  const content = Buffer.from("a file");
  const digest = await new Blobs(store).put(content);

  const refusal = new Problem({ code: "Environment", message: "it is full", remedy: "" });
  const full = Object.assign(Object.create(store), { commit: () => Promise.reject(refusal) });
  const snapshot = await takeSnapshot(full, "cluster", () => Promise.resolve({} as Keyring));
  const blobs = [];
  for await (const blob of snapshot.blobs) blobs.push(blob);
  expect(blobs).toEqual([[digest, content]]);
});
