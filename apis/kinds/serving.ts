// What Services and Functions are both told.
import { because, decimal, fields, interval, listOf, matching } from "../schema/fields.ts";
import { oneOrMany, parsedText, size, wholeNumber } from "../schema/fields.ts";
import type { Fields, Schema } from "../schema/fields.ts";
import { objectName } from "./metadata.ts";

/** They are one record in the store, and during a deploy there are twice as many. */
export const MOST_INSTANCES = 500;
export const MOST_USES = 200;
const MOST_ROUTES = 100;
const SEGMENT = /^(?:\{\w+\}|:\w+|(?!\.\.?$|:)[\w.~!$&'()+,=:@-]+)$/;

/** In one spelling: a parameter as `:name`, and no slash at the end. */
function urlPath({ mayBeOpen }: { mayBeOpen: boolean }): Schema<string> {
  const remedy = 'Write it like "/hello" or "/users/:id", with no query, no "%" and no "..".';
  return parsedText("a path", remedy, (path) => {
    const [before, ...segments] = path.replace(/\/$/, "").split("/");
    const fixed = mayBeOpen && segments.at(-1) === "*" ? segments.slice(0, -1) : segments;
    const isSound = path !== "" && path.length <= 512 && fixed.every((it) => SEGMENT.test(it));
    if (before !== "" || !isSound) return undefined;
    return `/${segments.map((it) => it.replace(/^\{(\w+)\}$/, ":$1")).join("/")}`;
  });
}

const ROUTE = fields({
  domain: objectName().optional().describe("The default is its `domain`."),
  path: urlPath({ mayBeOpen: true }).describe(
    "Just this path. `:name` or `{name}` is any one segment, and `/*` at the end all beneath.",
  ),
  methods: oneOrMany(
    matching(/^[A-Za-z-]{1,32}$/, "a method", "Write it like GET.").transform((it) =>
      it.toUpperCase(),
    ),
  )
    .optional()
    .describe("The default is all. GET brings HEAD with it."),
});

export const SERVING_FIELDS = {
  domain: objectName()
    .optional()
    .describe("The Domain at which it answers. A `path` without one is at all of its namespace's."),
  path: urlPath({ mayBeOpen: false })
    .optional()
    .describe("It takes this path and all beneath. With a `domain`, the default is `/NAME`."),
  routes: listOf(ROUTE)
    .refine(({ length }) => length <= MOST_ROUTES, because("it is too long", 'Use "/*".'))
    .optional()
    .describe("Where it answers, instead of at one `path`."),
  network: objectName().optional().describe("The Network that its instances are on."),
  uses: listOf(objectName())
    .refine(({ length }) => length <= MOST_USES, because("it is too long", "Leave it out."))
    .optional()
    .describe(
      "The Services that it calls there, as `NAME` or `NAME.NAMESPACE`. The default is all.",
    ),
  placement: fields({
    region: objectName().optional().describe("It is spread over this Region's Zones."),
    zone: objectName().optional().describe("It stays in this Zone."),
  })
    .refine(
      ({ region, zone }) => region === undefined || zone === undefined,
      because('it has both "region" and "zone"', "Keep one."),
    )
    .prefault({})
    .describe("Where it runs. The default is on any work node."),
  timeout: interval(10)
    .prefault("1m")
    .describe("How long an instance may take to begin an answer."),
  maxBody: size().prefault("100Mi").describe("The most that a request may hold."),
  queue: wholeNumber(0, 10_000)
    .default(1000)
    .describe("How many requests may wait for `concurrency` at each ingress node. More get 429."),
};

export type ServingSpec = Fields<typeof SERVING_FIELDS>;

export const NOT_PATH_AND_ROUTES = because('it has both "path" and "routes"', "Keep one.", [
  "routes",
]);

export function hasNotPathAndRoutes({ path, routes }: ServingSpec): boolean {
  return path === undefined || routes === undefined;
}

export function concurrency(): Schema<number> {
  return wholeNumber(1, 10_000).describe(
    "How many requests each ingress node has under way for each instance. The rest wait.",
  );
}

export interface Scale {
  min: number;
  max: number;
  /** What the shares of its versions, each rounded up, may come to. */
  ceiling: number;
  rate: number;
  idle: number;
}

/** Without a `max`, there are as many as `min` says, or as `usual.max` if that is more. */
export function scale(usual: { min: number; max: number }): Schema<Scale> {
  return fields({
    min: wholeNumber(0, MOST_INSTANCES)
      .default(usual.min)
      .describe("Of all its versions together."),
    max: wholeNumber(1, MOST_INSTANCES)
      .optional()
      .describe(
        `The load decides up to this. The default is \`min\`${usual.max > 1 ? `, or ${usual.max}` : ""}.`,
      ),
    rate: decimal(0.01, 1_000_000).default(500).describe("The requests a second for one instance."),
    idle: interval(1000)
      .prefault("30s")
      .describe("How long fewer instances must have been enough before some are stopped."),
  })
    .refine(
      ({ min, max = min }) => min <= max,
      because('"min" is above "max"', "Raise max.", ["min"]),
    )
    .transform((given) => ({
      ...given,
      max: given.max ?? Math.max(given.min, usual.max),
      ceiling: given.max ?? MOST_INSTANCES,
    }))
    .prefault({})
    .describe("How many instances it has.");
}

/** The autoscaler's last decision. */
export interface Scaling {
  size: number;
  reason: string;
  at: string;
}
