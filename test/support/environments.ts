import { expect } from "vitest";
import type { Client } from "../../client/client.ts";
import type { OperateOptions } from "../../client/environments.ts";
import { namespaceIn } from "./automation.ts";
import { diary } from "./fleet.ts";

type Manifest = [kind: string, name: string, spec: object, metadata?: object];

/**
 * A namespace with the TaskBooks `make` and `unmake`, which note each Resource in a diary. One waits
 * while it has the variable `held` and its latch is shut, and fails with `broken` until `mended` is open.
 */
export async function yardIn(api: Client, node = "n1") {
  const space = await namespaceIn(api);
  const { namespace } = space;
  const book = diary();
  const taskBook = (name: string, ...more: object[]): Manifest => [
    "TaskBook",
    name,
    {
      mode: "manual",
      target: { nodes: [node] },
      steps: [
        { shell: `echo ${name} {{ resource.name }} >> ${book.folder}/diary` },
        { shell: book.latch("{{ held }}"), when: "held is defined" },
        { command: `test -e ${book.folder}/mended`, when: "broken is defined" },
        ...more,
      ],
    },
  ];
  await space.apply(
    taskBook("make", { output: { gave: "{{ gives | default('') }}" } }),
    taskBook("unmake"),
  );

  const finish = async (name: string, id: string) => {
    let last;
    for await (last of api.environments.follow({ namespace, name }, id));
    return last!;
  };
  const operate = async (direction: "up" | "down", name: string, options?: OperateOptions) =>
    finish(name, (await api.environments[direction]({ namespace, name }, options)).id);
  const each = async (field: string) =>
    Object.fromEntries((await space.list("Resource")).map((it) => [it.name, it.status?.[field]]));
  return {
    ...space,
    ...book,
    taskBook,
    finish,
    up: operate.bind(null, "up"),
    down: operate.bind(null, "down"),
    phases: () => each("phase"),
    healths: () => each("health"),
    reaches: (name: string, fields: object, kind = "Resource") =>
      expect.poll(() => space.status(kind, name)).toMatchObject(fields),
    remove: (...names: string[]) =>
      api.delete(
        names.map((it) => ({ kind: it.split("/")[0]!, name: it.split("/")[1]!, namespace })),
      ),
  };
}

export function environment(name: string, spec: object = {}): Manifest {
  return ["Environment", name, spec];
}

/** Of the Environment `shop`, unless it says otherwise. */
export function resource(name: string, dependsOn: unknown[] = [], spec: object = {}): Manifest {
  const work = { provision: { taskBook: "make" }, destroy: { taskBook: "unmake" } };
  return ["Resource", name, { environment: "shop", dependsOn, ...work, ...spec }];
}

/** A Resource that nothing provisions. */
export function record(name: string, spec: object = {}): Manifest {
  return ["Resource", name, { environment: "shop", ...spec }];
}
