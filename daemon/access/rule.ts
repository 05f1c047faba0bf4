import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { UserRole } from "../../apis/kinds/role-binding.ts";
import { pathOf } from "../../apis/rpc/method.ts";
import type { World } from "../state/world.ts";
import type { Deed } from "./audit.ts";
import type { Caller } from "./caller.ts";
import type { Need } from "./roles.ts";

/** Who may make one call. A user of the audience `accounts` needs no role. */
export interface Rule<Request = never, Response = never> {
  audience: "anyone" | "invited" | "nodes" | "controlPeers" | "accounts" | UserRole;
  /** Where that role is needed, or a higher one. The default is in the whole cluster. */
  needs?: (request: Request, world: World, caller: Caller) => Need[];
  /** What goes in the audit log before it is done, and what is added afterwards. */
  audit?: (request: Request) => Deed | undefined;
  auditResult?: (response: Response) => Partial<Deed>;
  /** Whether its request may carry files, specs or output. */
  isLarge?: boolean;
  isStream?: boolean;
  /** A peer that has started without a quorum knows no Users, and takes any user's certificate. */
  worksUnloaded?: boolean;
}

export type Entry = [path: string, rule: Rule];

export function rule<I extends DescMessage, O extends DescMessage>(
  method: DescMethod & { input: I; output: O },
  audience: Rule["audience"],
  rest: Omit<Rule<MessageShape<I>, MessageInitShape<O>>, "audience"> = {},
): Entry {
  return [pathOf(method), { audience, isStream: method.methodKind !== "unary", ...rest }];
}
