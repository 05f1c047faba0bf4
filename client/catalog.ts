import { Catalog } from "../apis/generated/tend/v1alpha/catalog_pb.ts";
import type { Graph } from "../apis/graph.ts";
import type { Reference } from "../apis/object.ts";
import type { Connection } from "./connection.ts";
import { plain } from "./messages.ts";
import type { Named } from "./services.ts";

export interface SearchOptions {
  /** The default is all that the user may read, global kinds too. */
  namespace?: string;
  kinds?: string[];
  limit?: number;
}

export interface SearchHit extends Reference {
  description: string;
  /** Where it matched best, and the text there. */
  field: string;
  excerpt: string;
}

export interface GraphOptions {
  direction?: "needs" | "neededBy";
  depth?: number;
  limit?: number;
}

export class CatalogCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Finds the objects in which all of the words occur, the best first. */
  async search(
    text: string,
    options: SearchOptions = {},
  ): Promise<{ items: SearchHit[]; total: number }> {
    const { items, total } = await this.connection.call(Catalog.method.search, {
      text,
      ...options,
    });
    return { items: items.map(plain), total };
  }

  async graph(object: Named & { kind: string }, options: GraphOptions = {}): Promise<Graph> {
    const { graph } = await this.connection.call(Catalog.method.graph, { ...object, ...options });
    return JSON.parse(graph) as Graph;
  }
}
