import { Files, Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { variableName } from "../../apis/kinds/step.ts";
import { LIMITS } from "../../apis/limits.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import type { ObjectMessage } from "../../apis/rpc/objects.ts";
import { anyValue, mapOf } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { TagSelection } from "../../engine/job.ts";
import { readableNamespaces } from "../access/roles.ts";
import { warningsOfHandEdits } from "../git/inventory.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { editsOfApply, proposeApply, proposeCreate, proposeUpdate } from "../objects/applying.ts";
import { deletionOf } from "../objects/deletion.ts";
import { plannedChange } from "../objects/planned.ts";
import { filterOf, listPage, resolveReference, snapshotToMessage } from "../objects/reading.ts";
import { watchObjects, watchReadable } from "../objects/watching.ts";
import type { PeerParts } from "../peer-parts.ts";
import { unknownTargets } from "../runs/consequences.ts";
import { startPlans } from "../runs/planning.ts";
import { objectId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

export function objectRoutes(state: State, { writer, intake, secrets }: PeerParts): Route[] {
  const { cache } = state;

  /** Brings the cache up to date, or returns true if that cannot be done and need not be. */
  async function isStale(allowStale: boolean): Promise<boolean> {
    try {
      await state.sync();
      return false;
    } catch (error) {
      if (allowStale && cache.isLoaded && hasCode(error, "NoQuorum")) return true;
      throw error;
    }
  }

  function read(reference: Reference): ObjectMessage {
    const snapshot = cache.snapshot(objectId(reference));
    if (snapshot) return snapshotToMessage(cache, snapshot);
    throw notFound(reference, state.world.list(kindNamed(reference.kind), reference.namespace));
  }

  return [
    unary(Objects.method.get, async (request) => {
      const reference = resolveReference(request);
      const stale = await isStale(request.allowStale);
      return { object: read(reference), stale };
    }),

    unary(Objects.method.list, async (request, { caller }) => {
      const stale = await isStale(request.allowStale);
      const filter = filterOf(request, readableNamespaces(state.world, caller.name));
      const { namespace } = resolveReference({ ...request, name: "" });
      const problem =
        namespace && !request.allNamespaces && missingNamespace(state.world, namespace);
      if (problem) throw problem;
      const page = listPage(cache, filter, request.pageSize, request.pageToken);
      return { ...page, kind: filter.kind, stale };
    }),

    streaming(Objects.method.watch, (request, { caller, signal }) =>
      request.onlyReadable
        ? watchReadable(state, request, caller.name, signal)
        : watchObjects(state, filterOf(request), request.resourceVersion, signal),
    ),

    unary(Objects.method.create, async (request, { caller }) => {
      const object = await intake.acceptOne(request.object);
      await writer.write(request.requestId, (world) =>
        proposeCreate(state, world, object, caller.name, secrets),
      );
      return { object: read(referenceTo(object)) };
    }),

    unary(Objects.method.update, async (request, { caller }) => {
      const object = await intake.acceptOne(request.object);
      await writer.write(request.requestId, (world) =>
        proposeUpdate(state, world, object, caller.name, secrets),
      );
      return { object: read(referenceTo(object)) };
    }),

    unary(Objects.method.apply, async (request, { caller }) => {
      const overrides = overridesIn(request.vars);
      const { objects, warnings } = await intake.accept(request.objects);
      const { actions, keyChanges, ...answer } = await writer.write(
        request.requestId,
        async (world) =>
          proposeApply(
            state,
            world,
            await editsOfApply(world, objects, overrides, caller.name, secrets),
            selectionIn(request),
            caller.name,
          ),
      );
      const changes = objects.map((object, index) => ({
        object: referenceTo(object),
        action: actions[index],
        keys: keyChanges?.[index],
      }));
      return { changes, ...answer, warnings: [...warnings, ...answer.warnings] };
    }),

    unary(Objects.method.plan, async (request, { caller }) => {
      const overrides = overridesIn(request.vars);
      const { objects, warnings } = await intake.accept(request.objects);
      await state.sync();
      const { world } = state;
      const edits = await editsOfApply(world, objects, overrides, caller.name, secrets);
      return {
        changes: edits.map(plannedChange),
        warnings: [...warnings, ...unknownTargets(world, edits)],
        plans: await startPlans(state, world, edits, selectionIn(request)),
      };
    }),

    unary(Objects.method.delete, async (request) => {
      const references = request.objects.map(resolveReference);
      const answer = await writer.write(request.requestId, async (world) => {
        const records = references.flatMap((it) => cache.objects.get(objectId(it)) ?? []);
        const warnings = warningsOfHandEdits(records);
        return { operations: await deletionOf(state, world, references), answer: { warnings } };
      });
      return { ...answer, changes: references.map((object) => ({ object, action: "deleted" })) };
    }),

    unary(Files.method.findMissing, async ({ digests }) => ({
      digests: await intake.retainFiles(digests),
    })),

    unary(Files.method.upload, async ({ content }) => {
      if (content.length <= LIMITS.taskBookFileBytes) {
        return { digest: await state.putFile(content) };
      }
      const message = "a TaskBook's files may hold at most 64 MiB";
      throw new Problem({ code: "LimitExceeded", message, remedy: "Have the nodes fetch it." });
    }),
  ];
}

function overridesIn(vars: string): string | undefined {
  const overrides = parseWith(
    mapOf(anyValue(), variableName()),
    new Sourced(decodeMap(vars)),
    "vars",
  );
  return overrides.size > 0 ? encodeValue(overrides) : undefined;
}

function selectionIn({ tags, skipTags }: Required<TagSelection>): TagSelection {
  return {
    tags: tags.length > 0 ? tags : undefined,
    skipTags: skipTags.length > 0 ? skipTags : undefined,
  };
}
