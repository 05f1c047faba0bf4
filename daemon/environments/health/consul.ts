// The health of a service in Consul, which a blocking query tells as soon as it changes.
import * as z from "zod";
import type { StatusEndpoint } from "../../../apis/kinds/status-endpoint.ts";
import { MiB } from "../../../apis/limits.ts";
import { someOf } from "../../coordination/petition.ts";
import { readAnswer, sendRequest } from "../../outgoing.ts";
import { headersOf, unreachable, type Probe, type Verdict } from "./probes.ts";

/** Also how long it can go unnoticed that Consul has hung. */
const WAIT_MS = 30_000;
/** Consul adds up to a sixteenth. */
export const LONGEST_BLOCK_MS = WAIT_MS + WAIT_MS / 16;
const LARGEST_ANSWER_BYTES = 16 * MiB;

const CHECK = z.object({ Name: z.string(), Status: z.string() });
const INSTANCES = z.array(z.object({ Checks: z.array(CHECK).nullish() }));

type Service = NonNullable<StatusEndpoint["consul"]>;

export interface ConsulAnswer extends Verdict {
  /** To wait from next time. Absent if Consul has not answered. */
  index?: bigint;
}

/** With an index, it waits for a change since that. If Consul cannot say, the health is unknown. */
export async function askConsul(
  probe: Probe,
  service: Service,
  index?: bigint,
): Promise<ConsulAnswer> {
  const {
    signal,
    endpoint: { ca },
  } = probe;
  const unknown = (what: string): Verdict => ({ health: "unknown", reason: `Consul ${what}` });
  try {
    const response = await sendRequest(urlOf(service, index), {
      headers: headersOf(probe),
      ca,
      signal,
    });
    const body = await readAnswer(response, LARGEST_ANSWER_BYTES);
    if (response.statusCode !== 200) return unknown(`answers ${response.statusCode}`);
    const instances = INSTANCES.parse(JSON.parse(body ?? ""));
    const told = BigInt(String(response.headers["x-consul-index"]));
    const verdict = verdictOn(service, instances);
    // Otherwise a token that may not read the service would have it pass for missing.
    const isPartial = response.headers["x-consul-results-filtered-by-acls"] === "true";
    if (isPartial && verdict.health !== "healthy")
      return unknown("hides instances from this token");
    return { ...verdict, index: nextIndex(index, told) };
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof z.ZodError)
      return unknown("gives no usable answer");
    return unknown(signal.aborted ? "does not answer in time" : unreachable(error));
  }
}

function urlOf({ address, service, tag, datacenter }: Service, index: bigint | undefined): URL {
  const url = new URL(address);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/v1/health/service/${encodeURIComponent(service)}`;
  if (tag !== undefined) url.searchParams.set("tag", tag);
  if (datacenter !== undefined) url.searchParams.set("dc", datacenter);
  if (index) url.searchParams.set("index", `${index}`);
  if (index) url.searchParams.set("wait", `${WAIT_MS}ms`);
  return url;
}

/** An index goes back when Consul is restored, and one of 0 would never block. */
function nextIndex(last: bigint | undefined, told: bigint): bigint {
  if (last !== undefined && told < last) return 0n;
  return told > 0n ? told : 1n;
}

function verdictOn({ passing }: Service, instances: z.infer<typeof INSTANCES>): Verdict {
  if (instances.length === 0) return { health: "missing", reason: "Consul has no instance of it" };
  const failures = instances.map(({ Checks }) =>
    (Checks ?? [])
      .filter(({ Status }) => Status === "critical")
      .map(({ Name }) => Name.slice(0, 100)),
  );
  const well = failures.filter(({ length }) => length === 0).length;
  if (well >= passing) return { health: "healthy" };
  const checks = [...new Set(failures.flat())].sort();
  const why = checks.length > 0 ? `critical: ${someOf(checks)}` : `${passing} are needed`;
  return { health: "unhealthy", reason: `${well} of ${instances.length} instances pass; ${why}` };
}
