// `serial` and `max_fail_percentage`.
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf, type ValueMap } from "../../../apis/values/value.ts";
import { orderOf } from "../inventory/order.ts";
import { step } from "../modules/converter.ts";
import { noteDifference, type Keywords, type Place } from "../place.ts";
import { isTemplate } from "../templates/index.ts";

const AMOUNT = /^-?\d+(?:\.\d+)?%?$/;
const WITH_DEFAULT =
  /^\{\{\s*(\w+)\s*(?:\|\s*(?:default|d)\(\s*['"]?([\d.%]+)['"]?\s*\))?\s*(?:\|\s*int\s*)?\}\}$/;

/** `nodes` are in the inventory's order. */
export function rolloutOf(play: Keywords, nodes: string[], place: Place): ValueMap | undefined {
  const [serial, share] = [play.get("serial"), play.get("max_fail_percentage")];
  const sizes = Array.isArray(serial?.value) ? serial.items() : [serial];
  const batches = sizes
    .flatMap((it) => amountOf(it, "1", place) ?? [])
    .map((it) => (/^(?:0|-.*)$/.test(it) ? "100%" : it));
  const isBatched = batches.some((it) => it !== "100%");
  const percent = amountOf(share, "0", place)?.replace("%", "");
  if (!isBatched && percent === undefined) return undefined;
  if (isBatched) place.project.traits.add("serial");

  if (share && percent !== "0") {
    const message = isBatched
      ? "this is a share of all the play's nodes, where Ansible takes it of each batch"
      : "the share is looked at after a batch, so with no serial it stops no node";
    noteDifference(place, share.at, message);
  } else if (!share && batches.some((it) => it !== "1")) {
    const message =
      "the rollout halts after a batch in which any node failed, where Ansible goes on unless all did: see maxFailures";
    noteDifference(place, serial?.at, message);
  }
  const order = isBatched && !play.has("order") ? orderOf(nodes, batches) : [];
  return step({
    order: order.length > 0 ? order : undefined,
    batches: isBatched
      ? batches.map((it) => (it.endsWith("%") ? it : Number.parseInt(it)))
      : undefined,
    maxFailures: percent === undefined ? undefined : `${percent}%`,
  });
}

/** A rollout has no templates, so a variable gives the value that it has now. */
function amountOf(given: Sourced | undefined, safest: string, place: Place): string | undefined {
  const text = textOf(given?.value);
  if (!given || text === undefined) return undefined;
  if (AMOUNT.test(text)) return text;

  const [, name = "", fallback] = (isTemplate(text) ? WITH_DEFAULT.exec(text) : null) ?? [];
  const values = new Set(place.project.importing.knowledge.valuesOf(name).map(textOf));
  const [known = fallback] = values.size > 1 ? [""] : values;
  const amount = AMOUNT.test(known ?? "") ? known : safest;
  noteDifference(
    place,
    given.at,
    `${text} is written as ${amount}, since a rollout cannot be a template`,
  );
  return amount;
}
