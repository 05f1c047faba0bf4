import { Backups, Doctor, Voters } from "../../apis/generated/tend/v1alpha/operations_pb.ts";
import { decodeBackup, encodeBackup } from "../backup/file.ts";
import { proposeLoading } from "../backup/loading.ts";
import { takeSnapshot } from "../backup/snapshot.ts";
import { examineCluster, type Clinic } from "../doctor/examination.ts";
import { demote, hearsOfDemotion, promote } from "../voters/voters.ts";
import { streaming, unary, type Route } from "./route.ts";

export function operationRoutes(parts: Clinic): Route[] {
  const { state, peer } = parts;
  return [
    unary(Voters.method.promote, async (request, { signal }) => {
      await promote(parts, request, signal);
      return {};
    }),

    unary(Voters.method.demote, async (request, { signal }) => {
      await demote(parts, request, signal);
      if (request.dryRun) return {};
      return { isUnaware: !(await hearsOfDemotion(parts, request.node, signal)) };
    }),

    streaming(Backups.method.export, async function* () {
      const snapshot = await takeSnapshot(state.store, peer.home.settings.cluster, peer.keys.read);
      let offset = 0;
      for await (const content of encodeBackup(snapshot)) {
        yield { content, offset };
        offset += content.length;
      }
    }),

    unary(Backups.method.stage, async ({ content }) => {
      await state.blobs.put(Buffer.from(content));
      return {};
    }),

    unary(Backups.method.restore, async ({ backup: bytes, blobs, requestId }, { caller }) => {
      const backup = await decodeBackup(Buffer.from(bytes), "the backup");
      return peer.writer.write(requestId, () =>
        proposeLoading(state, peer, { backup, blobs, by: caller.name }),
      );
    }),

    unary(Doctor.method.examine, async (_, { signal }) => ({
      findings: await examineCluster(parts, signal),
    })),
  ];
}
