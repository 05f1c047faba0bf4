import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { deadline } from "../../api/http.ts";
import { pathTo, type Stored } from "../../api/objects.ts";
import { ask } from "../../api/session.ts";
import { useRemote, useSteady, type Remote } from "../../api/use-remote.ts";
import { pause } from "../../api/persevere.ts";
import { Await } from "../../parts/states.tsx";
import { jsonToYaml } from "./yaml.ts";

const REFRESH_MS = 5000;
/** More would hold the page up. */
const MOST_CHARACTERS = 200_000;
const KEY = /^(\s*(?:- )*)([\w./-]+:)(?= |$)(.*)$/;

/** An object's JSON, as text. Another `round` asks anew. */
export function useObjectText(path: string, round = ""): Remote<string> {
  return useSteady(
    useRemote<string>(`${round} ${path}`, async (publish, signal) => {
      while (!signal.aborted) {
        const text = await (await ask(path, AbortSignal.any([signal, deadline()]))).text();
        publish(() => text);
        await pause(REFRESH_MS, signal);
      }
    }),
  );
}

/** `only` is the path to one part of it. */
export function Manifest({
  of,
  only,
}: {
  of: Pick<Stored, "kind" | "metadata">;
  only?: string[];
}): VNode {
  const remote = useObjectText(pathTo(of), of.metadata.resourceVersion);
  return <Await remote={remote}>{(json) => <Yaml json={json} only={only} />}</Await>;
}

export function Yaml({ json, only }: { json: string; only?: string[] }): VNode {
  return useMemo(() => {
    if (json.length > MOST_CHARACTERS) {
      return <p class="card quiet-note">It is too large to show. "tend get -o yaml" prints it.</p>;
    }
    return (
      <div class="card code manifest">
        {jsonToYaml(json, only)
          .trimEnd()
          .split("\n")
          .map((line, index) => {
            const [, indent, key, rest = line] = KEY.exec(line) ?? [];
            return (
              <div key={index}>
                {indent}
                {key && <span class="key">{key}</span>}
                {rest}
              </div>
            );
          })}
      </div>
    );
  }, [json]);
}
