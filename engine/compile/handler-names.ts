import { Wildcard } from "../../apis/manifests/wildcards.ts";
import type { Location, ProblemData } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { textOf } from "../../apis/values/value.ts";
import { isTemplated } from "./value.ts";

interface Mention {
  name: string;
  at: Location | undefined;
  isTemplate: boolean;
}

/** What a field that takes one name or a list says. */
export function namesIn(field: Sourced | undefined): Mention[] {
  if (!field) return [];
  return (Array.isArray(field.value) ? field.items() : [field]).flatMap(({ value, at }) => {
    const name = textOf(value);
    return name === undefined ? [] : [{ name, at, isTemplate: isTemplated(value) }];
  });
}

/** Names as written, some of which are templates. */
class NameSet {
  readonly written = new Set<string>();
  private readonly wildcards: Wildcard[] = [];

  add(name: string): void {
    if (!this.written.has(name) && isTemplated(name)) this.wildcards.push(new Wildcard(name));
    this.written.add(name);
  }

  mayHave(name: string): boolean {
    return this.written.has(name) || this.wildcards.some((wildcard) => wildcard.matches(name));
  }
}

/** What can be notified, in a TaskBook and all the files that it may include, and what is. */
export class HandlerNames {
  readonly handlers = new NameSet();
  readonly topics = new NameSet();
  private readonly notified: Mention[] = [];

  noteNotify(field: Sourced | undefined): void {
    this.notified.push(...namesIn(field).filter(({ isTemplate }) => !isTemplate));
  }

  whereNotified(name: string): Location | undefined {
    return this.notified.find((mention) => mention.name === name)?.at;
  }

  unknown(): ProblemData[] {
    return this.notified
      .filter(({ name }) => !this.handlers.mayHave(name) && !this.topics.mayHave(name))
      .map(({ name, at }) => ({ ...this.missing(name), at }));
  }

  missing(name: string): ProblemData {
    const known = [...this.handlers.written, ...this.topics.written];
    return {
      code: "InvalidValue",
      message: `there is no handler named "${name}"`,
      remedy: known.length > 0 ? didYouMean(name, known) : 'Define it under "handlers".',
    };
  }
}
