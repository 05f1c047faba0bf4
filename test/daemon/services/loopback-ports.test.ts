import { expect, onTestFinished, test } from "vitest";
import { PortClaim } from "../../../daemon/agent/services/loopback-ports.ts";

test("a port on which nothing listens yet is given to no other program, until it is released", async () => {
  const claims = Array.from({ length: 400 }, () => new PortClaim());
  onTestFinished(() => claims.forEach((claim) => claim.release()));
  const ports = await Promise.all(claims.map((claim) => claim.takeFree()));
  expect(new Set(ports).size).toBe(claims.length);

  const [first, second] = claims as [PortClaim, PortClaim];
  expect(await second.takeFree(ports[0])).not.toBe(ports[0]);
  first.release();
  await expect.poll(() => second.takeFree(ports[0])).toBe(ports[0]);
});
