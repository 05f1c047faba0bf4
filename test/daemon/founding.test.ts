import { join } from "node:path";
import { expect, test } from "vitest";
import { foundCluster, type Founder } from "../../daemon/identity/founding.ts";
import { temporaryFolder } from "../support/temporary.ts";

test("the administrator is given the API's port of every control peer", async () => {
  const folder = temporaryFolder();
  const founders = [1, 2, 3].map((number): Founder => ({
    name: `n${number}`,
    folder: join(folder, `n${number}`),
    address: `192.0.2.${number}`,
    port: 7420,
    roles: ["control"],
    labels: {},
  }));
  const { endpoints } = await foundCluster(founders, { backend: "etcd", electionMs: 1000 });
  expect(endpoints).toEqual(["192.0.2.1:7420", "192.0.2.2:7420", "192.0.2.3:7420"]);
});
