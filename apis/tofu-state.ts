// The little that tend reads of an OpenTofu or Terraform state. The text is kept as it was written.
import * as z from "zod";
import { MiB } from "./limits.ts";
import { Problem } from "./problem.ts";

export const LARGEST_STATE = 32 * MiB;
export const STATE_NAME = /^[A-Za-z\d][\w.-]{0,199}$/;
export const STATE_NAME_REMEDY = 'Use up to 200 letters, digits, ".", "_" and "-".';

const STATE = z.object({
  serial: z.int().min(0),
  lineage: z.string().max(253),
  outputs: z.record(z.string(), z.unknown()).nullish(),
  resources: z.array(z.object({ instances: z.array(z.unknown()).nullish() })).nullish(),
  encrypted_data: z.string().optional(),
});

export interface StateSummary {
  /** Grows with each change. */
  serial: number;
  /** The same for all the versions of one state. */
  lineage: string;
  resources: number;
  /** Whether it tells of nothing, as after a destroy. */
  isEmpty: boolean;
}

/** Undefined for what is no state, such as one that is half written. */
export function summaryOf(content: string): StateSummary | undefined {
  try {
    const { serial, lineage, outputs, encrypted_data, ...rest } = STATE.parse(JSON.parse(content));
    const resources = (rest.resources ?? []).flatMap(({ instances }) => instances ?? []).length;
    const isEmpty = resources === 0 && Object.keys(outputs ?? {}).length === 0 && !encrypted_data;
    return { serial, lineage, resources, isEmpty };
  } catch {
    return undefined;
  }
}

export function requireSummary(content: string): StateSummary {
  if (content.length > LARGEST_STATE) {
    throw new Problem({
      code: "LimitExceeded",
      message: `the state is over ${LARGEST_STATE / MiB} MiB`,
      remedy: "Split the configuration into several, each with a state of its own.",
    });
  }
  const summary = summaryOf(content);
  if (summary) return summary;
  throw new Problem({
    code: "InvalidValue",
    message: "this is not a state of OpenTofu or Terraform",
    remedy: 'Give a terraform.tfstate, or what "tofu state pull" prints.',
  });
}

export interface StateLock {
  run: string;
  node: string;
  since: string;
  /** `working`, `lost` if the node is out of touch, or `ended` if the run is over there. */
  standing: string;
}

export interface ListedState extends Omit<StateSummary, "isEmpty"> {
  name: string;
  /** Both are empty until it is first saved. */
  savedAt: string;
  savedBy: string;
  lock?: StateLock;
}
