// What a control peer asks of all ingress or DNS nodes at once.
import { digestOf } from "../../apis/digest.ts";
import type { Role } from "../../apis/kinds/node.ts";
import { withinTime } from "../../apis/waiting.ts";
import type { Leadership } from "../controllers/controller.ts";
import type { Question } from "../runs/questions.ts";
import { rolesOf } from "./entry-making.ts";

/** One that is slower holds nothing up. */
const PATIENCE_MS = 3000;

export type Canvasser = Pick<Leadership, "state" | "gossip" | "peer"> & {
  term: { signal: AbortSignal };
};

/** The answers of the nodes that have one of these roles, and are up. */
export async function canvass(
  { state: { world }, gossip, peer, term }: Canvasser,
  roles: Role[],
  question: Question,
): Promise<[node: string, answer: string][]> {
  const asked = world.fleet.nodes
    .filter(({ name }) => gossip.member(name)?.health === "alive")
    .filter(({ name }) => rolesOf(world, name).some((role) => roles.includes(role)));
  const answers = await withinTime(PATIENCE_MS, term.signal, (signal) =>
    Promise.allSettled(
      asked.map(async ({ name }): Promise<[string, string]> => {
        return [name, await peer.questions.ask(name, question, signal)];
      }),
    ),
  );
  return answers.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
}

/** Returns once those nodes go by this entry, so that a status which follows is true of them. */
export async function awaitEcho(
  leadership: Leadership,
  roles: Role[],
  key: string,
  text: string,
): Promise<void> {
  await canvass(leadership, roles, { kind: "entry", key, digest: digestOf(text) });
}
