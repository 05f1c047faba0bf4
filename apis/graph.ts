// What an object needs and what needs it. `-o json` prints these shapes.
import type { Reference } from "./object.ts";

/** Its kind is `External` for something outside tend. Fields that do not apply are empty. */
export interface GraphNode extends Reference {
  /** `KIND/NAMESPACE/NAME`. */
  id: string;
  description: string;
  /** `absent` for an object that is named, but does not exist. */
  phase: string;
  health: string;
  environment: string;
}

/** `from` needs `to`. An Environment needs each of its Resources, by the relation `contains`. */
export interface GraphEdge {
  from: string;
  to: string;
  relation: string;
}

export interface Graph {
  root: string;
  nodes: GraphNode[];
  edges: GraphEdge[];
  truncated: boolean;
}
