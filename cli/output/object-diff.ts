import { structuredPatch } from "diff";
import { Secret, withPlaceholders } from "../../apis/kinds/secret.ts";
import { printYaml } from "../../apis/manifests/print-yaml.ts";
import type { TendObject } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";

const DIFF_TIMEOUT_MS = 2000;

/** How an apply would change a stored object, as the hunks of a diff of its YAML. */
export function diffObjects(stored: TendObject, given: TendObject): string | undefined {
  // A Node's manifest may give only its labels.
  const spec = given.kind === "Node" && given.spec.size === 0 ? stored.spec : given.spec;
  const [before, after] = [textOf(stored), textOf({ ...given, spec })];
  const patch = structuredPatch("", "", before, after, "", "", {
    context: 2,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (!patch) return "(too many differences to show)\n";
  const lines = patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return lines.length > 0 ? `${lines.join("\n")}\n` : undefined;
}

function textOf({ kind, metadata, spec, files }: TendObject): string {
  const sorted = (map: Readonly<Record<string, string>> = {}): Map<string, string> | undefined =>
    Object.keys(map).length > 0 ? new Map(Object.entries(map).sort()) : undefined;
  const { displayName, labels, annotations } = metadata;
  return printYaml(
    mapFromPlain({
      metadata: { displayName, labels: sorted(labels), annotations: sorted(annotations) },
      spec: kind === Secret.name ? withPlaceholders(spec) : spec,
      files: sorted(files),
    }),
  );
}
