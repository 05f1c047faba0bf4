import { NodeSecrets, RootKeys, Secrets } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { ROOT_KEY_BYTES, type KeyHolder } from "../identity/key-holder.ts";
import { missingNamespace } from "../objects/admission.ts";
import type { PeerParts } from "../peer-parts.ts";
import { NamespaceInputs } from "../runs/pins.ts";
import { viewsFor } from "../secrets/delivery.ts";
import { proposeRekeying, proposeRotation } from "../secrets/rotation.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function secretRoutes(
  state: State,
  { writer, secrets }: PeerParts,
  holder: KeyHolder,
): Route[] {
  return [
    unary(Secrets.method.recipient, "operators", async () => {
      await state.sync();
      return { recipient: await (await secrets.keys()).recipient() };
    }),

    unary(Secrets.method.rotate, "operators", ({ requestId, namespace, name, keys }) => {
      const request = { namespace: namespace || DEFAULT_NAMESPACE, name, keys };
      return writer.write(requestId, async (world) =>
        proposeRotation(state, world, await secrets.keys(), request),
      );
    }),

    unary(Secrets.method.rekey, "operators", async ({ requestId }) => {
      await state.sync();
      const { key, absent } = await holder.spreadNewKey();
      const answer = await writer.write(requestId, async () =>
        proposeRekeying(state, await holder.read(), key),
      );
      return { ...answer, absentPeers: absent };
    }),

    unary(NodeSecrets.method.read, "nodes", async ({ namespace }, { caller }) => {
      await state.sync();
      const absence = missingNamespace(state.world, namespace);
      if (absence) throw absence;
      const inputs = NamespaceInputs.of(state.world, namespace);
      const views = await viewsFor(secrets, { namespace, node: caller.name, inputs });
      return { views: JSON.stringify(views) };
    }),

    unary(RootKeys.method.offer, "controlPeers", ({ key }) => {
      if (key.length !== ROOT_KEY_BYTES) {
        const message = `a root key has ${ROOT_KEY_BYTES} bytes`;
        throw new Problem({ code: "InvalidValue", message, remedy: 'Use "tend secret rekey".' });
      }
      holder.files.keep(Buffer.from(key));
      return Promise.resolve({});
    }),

    unary(RootKeys.method.fetch, "controlPeers", () =>
      Promise.resolve({ keys: holder.files.all() }),
    ),
  ];
}
