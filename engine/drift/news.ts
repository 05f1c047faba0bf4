import type { Stake } from "../ownership/model.ts";
import { oneLine } from "../run/one-line.ts";
import type { Secrets } from "../secrets/secrets.ts";

const MOST_NAMED = 20;

export type NewsType = "repaired" | "detected" | "contested" | "conflict" | "failed";

/** What becomes an Event. It holds no content, which only the node may show. */
export interface News {
  /** As `namespace/name`. */
  taskBook: string;
  type: `drift/${NewsType}` | `prune/${"succeeded" | "failed" | "orphaned"}`;
  summary: string;
  data: Record<string, unknown>;
}

export interface Item extends Pick<Stake, "step" | "id"> {
  note?: string;
}

const VERBS: Record<NewsType, string> = {
  repaired: "repaired",
  detected: "found a change to",
  contested: "is backing off from repairing",
  conflict: "is in conflict over",
  failed: "could not repair",
};

/** One round of repair is one piece of news of each type, however many resources it saw to. */
export class Bulletin {
  private readonly taskBook: string;
  private readonly secrets: Secrets;
  private readonly items = new Map<NewsType, Item[]>();

  constructor(taskBook: string, secrets: Secrets) {
    this.taskBook = taskBook;
    this.secrets = secrets;
  }

  add(type: NewsType, { step, id }: Item, note?: string): void {
    const items = this.items.get(type) ?? [];
    this.items.set(type, items);
    items.push(this.secrets.maskFields({ step, id, note: note && oneLine(note) }));
  }

  /** `handlers` are the steps that the repairs set off, each with its status. */
  news(handlers: { name: string; status: string; note?: string }[]): News[] {
    return [...this.items].map(([type, items]) => {
      const news = newsOf(this.taskBook, `drift/${type}`, VERBS[type], items);
      const data = { ...news.data, handlers: handlers.slice(0, MOST_NAMED) };
      return type === "repaired" ? { ...news, data } : news;
    });
  }
}

export function newsOf(taskBook: string, type: News["type"], verb: string, items: Item[]): News {
  const [, name] = taskBook.split("/");
  const [first] = items;
  const more = items.length > 1 ? ` and ${items.length - 1} more` : "";
  const note = first?.note === undefined ? "" : `: ${first.note}`;
  return {
    taskBook,
    type,
    summary: oneLine(`${name} ${verb} ${first?.id || first?.step}${more}${note}`),
    data: { taskBook: name, count: items.length, resources: items.slice(0, MOST_NAMED) },
  };
}
