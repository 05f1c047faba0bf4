import { expect, test } from "vitest";
import { randomKey } from "../../daemon/identity/keyring.ts";
import { Sealer } from "../../daemon/identity/sealing.ts";

const PLAIN = Buffer.from("a join token");

/** Returns a way to make the sealer of one more control peer. */
function newCluster() {
  const keyring = { seed: randomKey() };
  return () => new Sealer(() => Promise.resolve(keyring));
}

test("one peer opens what another has sealed, and equal values do not look equal", async () => {
  const peer = newCluster();

  const sealed = await peer().seal(PLAIN);

  expect(await peer().open(sealed)).toEqual(PLAIN);
  expect(sealed.includes(PLAIN)).toBe(false);
  expect(await peer().seal(PLAIN)).not.toEqual(sealed);
});

test("a value that is altered, cut short or from another cluster is refused", async () => {
  const [sealer, stranger] = [newCluster()(), newCluster()()];
  const sealed = await sealer.seal(PLAIN);
  const refusal = { code: "Environment" };

  for (const [index, byte] of sealed.entries()) {
    const altered = Buffer.from(sealed).fill(byte ^ 1, index, index + 1);
    await expect(sealer.open(altered)).rejects.toMatchObject(refusal);
    await expect(sealer.open(sealed.subarray(0, index))).rejects.toMatchObject(refusal);
  }
  await expect(stranger.open(sealed)).rejects.toMatchObject(refusal);
});
