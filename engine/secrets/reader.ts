// `secrets` in templates. No lookup in it is merely undefined, so `default` cannot hide a failure.
import { Fleet } from "../../apis/fleet.ts";
import type { Target } from "../../apis/kinds/target.ts";
import { Problem } from "../../apis/problem.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { quoted, type Value } from "../../apis/values/value.ts";
import type { Inputs, Read } from "../job.ts";
import { LazyMap } from "../template/contract.ts";
import { formsOf, SHORTEST_SECRET } from "./forms.ts";
import { leavesOf, type Secrets } from "./secrets.ts";

/** The Secrets of one job on one node. */
export class SecretReader {
  readonly map: LazyMap;
  private readonly inputs: Inputs;
  private readonly views: Map<string, SecretView>;
  private readonly reads: Set<Read>;
  private readonly secrets: Secrets;
  /** The values that this job has come by, each with the Secrets that it took it from. */
  private readonly taken = new Map<string, Set<SecretView>>();

  constructor(inputs: Inputs, reads: Set<Read>, secrets: Secrets) {
    const views = inputs.secrets ?? [];
    this.inputs = inputs;
    this.views = new Map(views.map((view) => [view.name, view]));
    this.reads = reads;
    this.secrets = secrets;
    this.map = new LazyMap(
      () => this.names(),
      (name) => this.open(name),
    );
    secrets.beware(views.flatMap(({ values }) => values.map(({ value }) => value)));
  }

  get hasBeenRead(): boolean {
    return this.taken.size > 0;
  }

  /** For a run that goes on from its transcript, whose earlier steps look nothing up again. */
  recall(): void {
    for (const view of this.views.values()) {
      const read = view.values.filter(({ key }) => this.reads.has(`secret:${view.name}/${key}`));
      for (const { value } of read) this.take(view, value);
    }
  }

  /** For what another node has passed on. */
  recognise(data: Value): void {
    const texts = leavesOf(data);
    for (const view of this.views.values()) {
      for (const { value } of view.values) if (isAmong(value, texts)) this.take(view, value);
    }
  }

  /** If the data holds a value that one of those nodes may not be given, says so. */
  objectionTo(data: Value, receivers: Target): Problem | undefined {
    if (!this.hasBeenRead) return undefined;
    const fleet = Fleet.withMembers(this.inputs.nodes, Object.entries(this.inputs.groups));
    const others = fleet.resolve(receivers).filter((node) => node !== this.inputs.node);
    const texts = leavesOf(data);
    for (const [value, views] of this.taken) {
      const entitled = new Set([...views].flatMap(({ target = {} }) => fleet.resolve(target)));
      const stranger = others.find((node) => !entitled.has(node));
      if (stranger === undefined || !isAmong(value, texts)) continue;
      const [{ name } = { name: "" }] = views;
      return new Problem({
        code: "Denied",
        message: `this would send a value of Secret "${name}" to ${stranger}, which is not in its target`,
        remedy: `Add ${stranger} to the Secret's target, or keep the value out of this step.`,
      });
    }
    return undefined;
  }

  private names(): string[] {
    this.reads.add("secrets");
    return [...this.views.values()].filter(({ target }) => target).map(({ name }) => name);
  }

  private open(name: string): LazyMap {
    const view = this.views.get(name);
    this.reads.add(`secret:${name}`);
    if (!view) throw noSecret(name, [...this.views.keys()]);
    if (view.problem) {
      this.reads.add(`secretFault:${name}`);
      throw new Problem(view.problem);
    }
    const keys = view.values.map(({ key }) => key);
    return new LazyMap(
      () => {
        this.reads.add(`secretKeys:${name}`);
        return keys;
      },
      (key) => {
        this.reads.add(`secret:${name}/${key}`);
        const found = view.values.find((it) => it.key === key);
        if (found) return this.take(view, found.value);
        const message = `Secret "${name}" has no key ${quoted(key)}`;
        throw new Problem({ code: "Denied", message, remedy: didYouMean(key, keys) });
      },
    );
  }

  private take(view: SecretView, value: string): string {
    this.secrets.declare([value]);
    this.taken.set(value, (this.taken.get(value) ?? new Set<SecretView>()).add(view));
    return value;
  }
}

function noSecret(name: string, names: string[]): Problem {
  const isMisspelt = nearest(name, names) !== undefined;
  return new Problem({
    code: "Denied",
    message: `there is no Secret ${quoted(name)} in this namespace`,
    remedy: isMisspelt ? didYouMean(name, names) : "Apply it first, or along with what reads it.",
  });
}

function isAmong(value: string, texts: readonly string[]): boolean {
  const whole = value.trim();
  if (whole.length < SHORTEST_SECRET)
    return whole !== "" && texts.some((it) => it.trim() === whole);
  return formsOf(whole).some((form) => texts.some((text) => text.includes(form)));
}
