// What is known of the real state of one Environment and its Resources.
import { Environment, type EnvironmentStatus } from "../../../apis/kinds/environment.ts";
import type { EndpointStatus, StatusEndpoint } from "../../../apis/kinds/status-endpoint.ts";
import { referenceTo } from "../../../apis/object.ts";
import { hasTemplateSyntax, textsIn } from "../../../apis/values/value.ts";
import { objectId, type ObjectRecord } from "../../state/records.ts";
import type { State } from "../../state/state.ts";
import { specIn } from "../../state/world.ts";
import { layoutOf, type Member } from "../layout.ts";
import { phaseOf, phaseOfEnvironment } from "../phases.ts";
import { outputsByAlias, variablesOfEnvironment, variablesOfResource } from "../variables.ts";
import { labelOf } from "./probes.ts";
import type { Render, Renderings, Subject } from "./renderings.ts";
import type { Post, Sentries } from "./sentries.ts";

export interface Checkup {
  /** By the id of each object that is up. */
  endpoints: Map<string, EndpointStatus[]>;
  entrypoints: string[];
  /** Of entry points that cannot be rendered although it is up. */
  warnings: string[];
  /** The names by which `discover` may know a Resource. */
  namesOf(member: Member): string[];
}

interface Watched {
  id: string;
  since: string;
  endpoints: StatusEndpoint[];
}

/** It also has the sentries watch what is up, and nothing else. */
export async function checkUp(
  state: State,
  environment: ObjectRecord,
  { sentries, renderings }: { sentries: Sentries; renderings: Renderings },
): Promise<Checkup> {
  const { cache, world } = state;
  const { namespace, name } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const spec = specIn(Environment, environment);
  const members = layoutOf(world, namespace).membersOf(name);
  const watched = members.flatMap((member): Watched[] => {
    const provision = cache.provisions.get(member.id);
    const { statusEndpoints: endpoints } = member.spec;
    if (endpoints.length === 0 || phaseOf(member, provision) !== "up") return [];
    return [{ id: member.id, since: provision?.since ?? "", endpoints }];
  });
  const phase = phaseOfEnvironment(cache, world, environment);
  // Once it has been up, they are watched through later operations too, but not to its end.
  const wasWatched =
    (cache.statuses.get(id) as EnvironmentStatus | undefined)?.endpoints !== undefined;
  if (phase === "up" || (wasWatched && phase !== "down" && phase !== "destroying")) {
    watched.push({ id, since: "", endpoints: spec.statusEndpoints });
  }
  await renderings.update(subjectsOf(state, environment));

  const plans = watched.map((it) => ({
    id: it.id,
    posts: it.endpoints.map((endpoint) =>
      postOf(endpoint, renderings.of(it.id), { namespace, since: it.since }),
    ),
  }));
  const verdicts = sentries.keep(
    id,
    plans.flatMap(({ posts }) => posts.filter((it) => "since" in it)),
  );
  const statusOf = (owner: string, post: Post | EndpointStatus): EndpointStatus => {
    if (!("since" in post)) return post;
    const endpoint = labelOf(post.endpoint);
    // Until a new leader has looked, the last one's word stands, so that no change is told falsely.
    const { endpoints = [] } = (cache.statuses.get(owner) ?? {}) as Partial<EnvironmentStatus>;
    const verdict = verdicts.get(post) ?? endpoints.find((it) => it.endpoint === endpoint);
    return { endpoint, health: verdict?.health ?? "unknown", reason: verdict?.reason };
  };
  return {
    endpoints: new Map(plans.map((it) => [it.id, it.posts.map((post) => statusOf(it.id, post))])),
    entrypoints: spec.entrypoints.flatMap((it) => renderings.of(id)(it).text ?? []),
    warnings: spec.entrypoints.flatMap((written) => {
      const { problem } = renderings.of(id)(written);
      return phase === "up" && problem
        ? [`the entry point ${written} has no value: ${problem}`]
        : [];
    }),
    namesOf: ({ id: own, name: resource, alias, spec: { knownAs } }) => {
      const known = knownAs && renderings.of(own)(knownAs).text;
      return known ? [known, resource, alias] : [resource, alias];
    },
  };
}

function subjectsOf({ cache, world }: State, environment: ObjectRecord): Subject[] {
  const layout = layoutOf(world, environment.metadata.namespace);
  const members = layout.membersOf(environment.metadata.name);
  const outputsOf = ({ id }: Member): string | undefined => cache.provisions.get(id)?.outputs;
  const ofMembers = members.flatMap((member): Subject[] => {
    const { statusEndpoints, knownAs = "" } = member.spec;
    const texts = [knownAs, ...statusEndpoints.flatMap(textsOf)].filter(hasTemplateSyntax);
    if (texts.length === 0) return [];
    const needs = layout.needsOf(member);
    const sources = [environment, ...[member, ...needs].flatMap((it) => [it, outputsOf(it)])];
    const setting = { environment, needs, outputsOf };
    return [
      { id: member.id, texts, sources, variables: () => variablesOfResource(member, setting) },
    ];
  });

  const { entrypoints, statusEndpoints, vars = new Map() } = specIn(Environment, environment);
  const texts = [...entrypoints, ...statusEndpoints.flatMap(textsOf)].filter(hasTemplateSyntax);
  // There may be thousands, so only those that a template could mean are sent to be rendered.
  const words = [...texts, ...textsIn(vars)].join();
  const named = members.filter(({ alias }) => words.includes(alias));
  const own: Subject = {
    id: objectId(referenceTo(environment)),
    texts,
    sources: [environment, ...named.flatMap((it) => [it, outputsOf(it)])],
    variables: () =>
      variablesOfEnvironment(environment).set("outputs", outputsByAlias(named, outputsOf)),
  };
  return [own, ...ofMembers];
}

function textsOf({ url, consul }: StatusEndpoint): string[] {
  const texts = [url, consul?.address, consul?.service, consul?.tag, consul?.datacenter];
  return texts.filter((it) => it !== undefined);
}

/** Or else the status of an endpoint that cannot be rendered. */
function postOf(
  written: StatusEndpoint,
  render: Render,
  rest: Omit<Post, "endpoint">,
): Post | EndpointStatus {
  const { problem: reason } =
    textsOf(written)
      .map(render)
      .find((it) => it.problem) ?? {};
  if (reason !== undefined) return { endpoint: labelOf(written), health: "unknown", reason };
  const filled = (text: string): string => render(text).text ?? "";
  const { url, consul } = written;
  const service = consul && {
    ...consul,
    address: filled(consul.address),
    service: filled(consul.service),
    tag: consul.tag && filled(consul.tag),
    datacenter: consul.datacenter && filled(consul.datacenter),
  };
  return { ...rest, endpoint: { ...written, url: url && filled(url), consul: service } };
}
