// How a Function's traffic moves when its spec has become another version.
import { MOST_VERSIONS } from "../../apis/kinds/service.ts";
import { weightsOf, withShare, type Weights } from "../../apis/traffic.ts";

export interface Release {
  version: string;
  percent: number;
  /** Stands for what the Function itself says of its code, as opposed to its Runtime. */
  inputs: string;
}

export function trafficAfter(
  before: Release | undefined,
  next: Release,
  { asked, published }: { asked: Weights | undefined; published: Weights },
): Weights | undefined {
  if (before?.version === next.version && before.percent === next.percent) return asked;
  // An edit of the Runtime must neither undo a rollback nor promote a canary.
  if (before?.inputs === next.inputs && before.percent === next.percent && asked) {
    const { [before.version]: share = 0, [next.version]: own = 0, ...rest } = asked;
    return weightsOf([...Object.entries(rest), [next.version, share + own]]);
  }

  const all = Object.entries(published).filter(([version]) => version !== next.version);
  // A canary takes the place of the last one, unless that has been given most of the traffic.
  const [heaviest, ...lighter] = all.sort(([, a], [, b]) => b - a);
  const others = lighter.filter(([version]) => version !== before?.version);
  const kept = [...(heaviest ? [heaviest] : []), ...others].slice(0, MOST_VERSIONS - 1);
  return withShare(weightsOf(kept), next.version, next.percent);
}
