import { NodeSecrets, RootKeys, Secrets } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { outOfBounds } from "../access/territory.ts";
import { ROOT_KEY_BYTES } from "../identity/key-holder.ts";
import { missingNamespace } from "../objects/admission.ts";
import type { PeerParts } from "../peer-parts.ts";
import { NamespaceInputs } from "../runs/pins.ts";
import { viewsFor } from "../secrets/delivery.ts";
import { proposeRekeying, proposeRotation } from "../secrets/rotation.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function secretRoutes(state: State, { writer, secrets, keys: holder }: PeerParts): Route[] {
  return [
    unary(Secrets.method.recipient, async () => {
      await state.sync();
      return { recipient: await (await secrets.keys()).recipient() };
    }),

    unary(Secrets.method.rotate, ({ requestId, namespace, name, keys }) => {
      const request = { namespace: namespace || DEFAULT_NAMESPACE, name, keys };
      return writer.write(requestId, async (world) =>
        proposeRotation(state, world, await secrets.keys(), request),
      );
    }),

    unary(Secrets.method.rekey, async ({ requestId }) => {
      await state.sync();
      const { key, absent } = await holder.spreadNewKey();
      const answer = await writer.write(requestId, async () =>
        proposeRekeying(state, await holder.read(), key),
      );
      return { ...answer, absentPeers: absent };
    }),

    unary(NodeSecrets.method.read, async ({ namespace }, { caller }) => {
      await state.sync();
      const absence = missingNamespace(state.world, namespace);
      if (absence) throw absence;
      const trespass = outOfBounds(state.world, namespace, caller.name);
      if (trespass) throw new Problem(trespass);
      const inputs = NamespaceInputs.of(state.world, namespace);
      const views = await viewsFor(secrets, { namespace, node: caller.name, inputs });
      return { views: JSON.stringify(views) };
    }),

    unary(RootKeys.method.offer, ({ key }) => {
      if (key.length !== ROOT_KEY_BYTES) {
        const message = `a root key has ${ROOT_KEY_BYTES} bytes`;
        throw new Problem({ code: "InvalidValue", message, remedy: 'Use "tend secret rekey".' });
      }
      holder.files.keep(Buffer.from(key));
      return Promise.resolve({});
    }),

    unary(RootKeys.method.fetch, () => Promise.resolve({ keys: holder.files.all() })),
  ];
}
