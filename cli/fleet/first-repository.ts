// The Repository that a new cluster is handed.
import { readFileSync } from "node:fs";
import { transportOf } from "../../apis/git-names.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import { DEFAULT_NAMESPACE, type TendObject } from "../../apis/object.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";

const REPOSITORY_NAME = "fleet";

export interface RepositoryOptions {
  repository?: string;
  ref?: string;
  path?: string;
  deployKey?: string;
  knownHosts?: string;
  tokenFile?: string;
}

/** Throws what is wrong with them, which is best known before any host is touched. */
export function repositoryObjects(options: RepositoryOptions): TendObject[] {
  const { repository: url, ref, path, deployKey, knownHosts, tokenFile } = options;
  const files = Object.entries({ sshKey: deployKey, knownHosts, token: tokenFile });
  const values = files.flatMap(([key, file]) =>
    file === undefined ? [] : [[key, decodeText(readFileSync(file), file)] as const],
  );
  if (url === undefined) {
    if (values.length === 0 && (ref ?? path) === undefined) return [];
    throw new Problem({
      code: "Usage",
      message: "these options are about a repository",
      remedy: "Add --repository URL.",
    });
  }
  if (transportOf(url) === "ssh" && deployKey !== undefined && knownHosts === undefined) {
    const message = "the control peers have to know the git server's key";
    throw new Problem({
      code: "Usage",
      message,
      remedy: 'Add --known-hosts FILE, as from "ssh-keyscan".',
    });
  }

  const metadata = {
    name: REPOSITORY_NAME,
    namespace: DEFAULT_NAMESPACE,
    labels: {},
    annotations: {},
  };
  const object = (kind: string, spec: object): TendObject => ({
    kind,
    metadata,
    spec: mapFromPlain(spec),
  });
  const secret = values.length > 0 ? REPOSITORY_NAME : undefined;
  const objects = [
    ...(secret
      ? [object("Secret", { target: { nodes: [] }, values: Object.fromEntries(values) })]
      : []),
    object("Repository", {
      url,
      ref,
      path,
      secret,
      prune: true,
      allow: { namespaces: ["*"], global: true },
    }),
  ];
  throwIfAny(checkSpecs(objects));
  return objects;
}
