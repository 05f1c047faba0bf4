// Search and graphs with 10,000 Resources, beside the one request that any read of the cluster costs.
import { pause } from "../../apis/waiting.ts";
import { object } from "../support/manifests.ts";
import { median } from "./measure.ts";
import { timeUntil, withCluster } from "./services-support.ts";

const [ENVIRONMENTS, EACH, ROUNDS] = [10, 1000, 41];

function environmentOf(name: string) {
  const resources = Array.from({ length: EACH }, (_, at) => {
    const needs = new Set([at >> 1, Math.floor(at / 3), at - 1].filter((it) => it >= 0 && it < at));
    const spec = {
      environment: name,
      description: `Part ${at} of the order pipeline, which settles invoices`,
      tags: ["shop", `tier-${at % 7}`],
      dependsOn: [
        ...[...needs].map((it) => `${name}-r${it}`),
        ...(name === "e0" || at > 0 ? [] : ["e0-r0"]),
      ],
    };
    return object("Resource", `${name}-r${at}`, spec, { labels: { team: `team-${at % 40}` } });
  });
  return [
    object("Environment", name, { entrypoints: [`https://${name}.example.com`] }),
    ...resources,
  ];
}

await withCluster(["--nodes", "3"], async (cluster) => {
  const api = cluster.client([cluster.endpoint("n1")]);
  const metrics = `${(await cluster.json(["get", "node", "n1"])).status.endpoints.http}/metrics`;
  const headers = { authorization: `Bearer ${(await api.users.createToken()).token}` };
  /** What the daemon has spent on these calls so far, by its own metrics. */
  const spentMs = async () => {
    const text = await (await fetch(metrics, { headers })).text();
    const sums = text.matchAll(
      /duration_seconds_sum\{method="(?:Catalog\/\w+|Objects\/Get)"\} (\S+)/g,
    );
    return [...sums].reduce((all, [, seconds]) => all + 1000 * Number(seconds), 0);
  };
  const objects = Array.from({ length: ENVIRONMENTS }, (_, at) => environmentOf(`e${at}`)).flat();
  const startedAt = performance.now();
  await api.apply({ objects });
  const appliedMs = performance.now() - startedAt;
  const haveStatus = async () => {
    await pause(500);
    return (await api.list({ kind: "Environment" })).items.every(({ status }) => status);
  };
  const recordedMs = await timeUntil(haveStatus, startedAt);
  console.log(
    `Applied in ${(appliedMs / 1000).toFixed(1)} s, with all statuses after ${(recordedMs / 1000).toFixed(1)} s.`,
  );
  await pause(2000);

  let edits = 0;
  const edit = () =>
    api.apply({ objects: [object("Variable", "edit", { values: { n: (edits += 1) } })] });
  const graph =
    (kind: string, name: string, options = {}) =>
    async () =>
      (await api.catalog.graph({ kind, name }, options)).nodes.length;
  const search = (text: string) => async () => (await api.catalog.search(text)).total;
  const QUERIES: [string, () => Promise<number>, before?: () => Promise<unknown>][] = [
    [
      "`get` of one, the floor",
      async () => [await api.get({ kind: "Resource", name: "e5-r500" })].length,
    ],
    ["Search for a name", search("e5-r500")],
    ["Search for two words that all have", search("order invoices")],
    ["Graph of a Resource, two steps", graph("Resource", "e5-r100", { depth: 2 })],
    ["The same, just after an apply", graph("Resource", "e5-r100", { depth: 2 }), edit],
    ["Graph of an Environment", graph("Environment", "e5")],
    ["Graph of all that needs the first", graph("Resource", "e0-r0", { limit: 20_000 })],
  ];
  console.log(
    "| What | Found | In the daemon, mean | At the client, median | Slowest |\n|-|-|-|-|-|",
  );
  for (const [what, ask, before] of QUERIES) {
    const times: number[] = [];
    const spentBefore = await spentMs();
    let found = 0;
    for (let round = 0; round < ROUNDS; round++) {
      await before?.();
      const askedAt = performance.now();
      found = await ask();
      times.push(performance.now() - askedAt);
    }
    const figures = [
      ((await spentMs()) - spentBefore) / ROUNDS,
      median(times),
      Math.max(...times),
    ].map((ms) => `${ms.toFixed(0)} ms`);
    console.log(`| ${what} | ${found} | ${figures.join(" | ")} |`);
  }
});
