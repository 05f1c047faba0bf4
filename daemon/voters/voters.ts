// Changes which nodes are control peers. Each step is safe to take again after an interruption.
import { Node } from "../../apis/kinds/node.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Checkup } from "../doctor/checkup.ts";
import { askForCheckup, storeEndpointsOf, type Clinic } from "../doctor/examination.ts";
import { etcdUrls } from "../home/settings.ts";
import { withControl } from "../identity/node-record.ts";
import { requireNode } from "../objects/admission.ts";
import { putObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import { specIn } from "../state/world.ts";
import { countOf } from "./quorum.ts";

const HEARING_MS = 8000;
const HEARING_POLL_MS = 100;
/** For a node to hear of its demotion, and stop an etcd that may not answer. */
const STANDING_DOWN_MS = 20_000;

interface Request {
  node: string;
  dryRun: boolean;
}

/** The node hears of its new role, fetches the keys, and enters the store as a learner. */
export async function promote(
  parts: Clinic,
  { node, dryRun }: Request,
  signal: AbortSignal,
): Promise<void> {
  const { state, peer } = parts;
  const refuse = (reason: string, remedy: string): Problem =>
    refusal(node, "promoted", reason, remedy);
  await state.sync();
  if (isControl(parts, node)) return;
  const backend = peer.home.settings.store?.backend;
  if (backend === "embedded") {
    throw refuse(
      "the embedded store has one control peer",
      'Move to etcd with "tend store migrate".',
    );
  }

  const isMember = backend === "etcd";
  const endpoints = isMember ? storeEndpointsOf(state.world) : [];
  const checkup = await checkupAsWorker(parts, node, endpoints, signal);
  if (checkup.isControl)
    throw refuse("it has yet to hear of its demotion", "Try again in a moment.");
  if (isMember && checkup.missingPrograms.includes("etcd")) {
    throw refuse("it has no etcd 3.4 or later", "Install it there, on PATH or as TEND_ETCD.");
  }
  if (checkup.takenPorts.length > 0) {
    throw refuse(`its port ${checkup.takenPorts.join(", ")} is in use`, "Free that port.");
  }
  if (endpoints.length > 0 && checkup.unreachable.length === endpoints.length) {
    throw refuse(`it cannot reach ${endpoints.join(", ")}`, "Open those ports to it.");
  }
  // For a replacement, whose dead voter has yet to go, only the node itself is in question.
  if (dryRun) return;

  const [silent] = isMember ? countOf(await state.store.status()).silent : [];
  if (silent !== undefined) {
    const reason = `the voter ${silent} does not answer, and one more would put quorum at risk`;
    throw refuse(reason, `Bring it back, or use "tend node replace ${silent} ${node}".`);
  }
  await setControl(parts, node, true);
}

/** A node that was demoted a moment ago is given time to stand down, which frees its ports. */
async function checkupAsWorker(
  parts: Clinic,
  node: string,
  endpoints: string[],
  signal: AbortSignal,
): Promise<Checkup> {
  const deadline = performance.now() + STANDING_DOWN_MS;
  for (;;) {
    const checkup = await askForCheckup(parts, node, endpoints, signal);
    if (!checkup.hadControlKeys || signal.aborted || performance.now() > deadline) return checkup;
    await pause(HEARING_POLL_MS, signal);
  }
}

/** The vote goes first: a voter that merely stopped would count against quorum. */
export async function demote(
  parts: Clinic,
  { node, dryRun }: Request,
  signal: AbortSignal,
): Promise<void> {
  const { state, peer } = parts;
  const { home, log } = peer;
  await state.sync();
  if (!isControl(parts, node)) return;
  const others = state.world.controlPeers.filter(({ name }) => name !== node);
  const isServing = ({ name }: { name: string }): boolean =>
    parts.gossip.member(name)?.health === "alive";
  if (!others.some(isServing)) {
    throw refusal(
      node,
      "demoted",
      "no control peer would be left running",
      "Promote another node first.",
    );
  }

  if (home.settings.store?.backend === "etcd") {
    const { voters, silent, margin } = countOf(await state.store.status(), node);
    if (margin < 0) {
      const reason = `only ${voters - silent.length} of the other ${voters} voters answer, so quorum would be lost`;
      throw refusal(node, "demoted", reason, `Bring back or demote ${silent.join(", ")} first.`);
    }
    if (dryRun) return;
    const { removeMember } = await import("../store/etcd/membership.ts");
    const endpoints = others.map(({ spec }) => etcdUrls(spec).clientUrl);
    const { peerUrl } = etcdUrls(specIn(Node, requireNode(state.world, node)));
    await removeMember({ endpoints, credentials: home.storeCredentials, peerUrl, log, signal });
  }
  if (!dryRun) await setControl(parts, node, false);
}

/** A node that is deleted can no longer be told, so one that is up is given time to hear. */
export async function hearsOfDemotion(
  parts: Clinic,
  node: string,
  signal: AbortSignal,
): Promise<boolean> {
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(HEARING_MS)]);
  const isDown = (): boolean => ["dead", "left"].includes(parts.gossip.member(node)?.health ?? "");
  while (!deadline.aborted && !isDown()) {
    const checkup = await askForCheckup(parts, node, [], deadline).catch(() => undefined);
    if (checkup?.isControl === false) return true;
    await pause(HEARING_POLL_MS, deadline);
  }
  return false;
}

function isControl({ state }: Clinic, node: string): boolean {
  return specIn(Node, requireNode(state.world, node)).roles.includes("control");
}

async function setControl({ state, peer }: Clinic, node: string, isPeer: boolean): Promise<void> {
  await peer.writer.write("", async (world) => {
    if (!isPeer && world.controlPeers.every(({ name }) => name === node)) {
      throw refusal(
        node,
        "demoted",
        "no control peer would be left",
        "Promote another node first.",
      );
    }
    const record = withControl(requireNode(world, node), isPeer);
    const verb = isPeer ? "promoted" : "demoted";
    const event = { type: `node/${verb}`, summary: `${node} was ${verb}`, node };
    const operations = [
      await putObject(state, record),
      raiseEvent(state.cache, SYSTEM_NAMESPACE, event),
    ];
    return { operations, answer: {} };
  });
}

function refusal(node: string, verb: string, reason: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message: `${node} cannot be ${verb}: ${reason}`, remedy });
}
