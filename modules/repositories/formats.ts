// How apt and dnf are told of a repository.
import { Problem } from "../../apis/problem.ts";
import type { RepositorySpec } from "./parameters.ts";

export interface Format {
  pathOf(name: string): string;
  keyPathOf(name: string): string;
  /** Without a key, it is trusted unsigned. */
  linesOf(spec: RepositorySpec, keyPath: string | undefined): string[];
}

type Field = [name: string, value: string | undefined];

const APT: Format = {
  pathOf: (name) => `/etc/apt/sources.list.d/${name}.sources`,
  // A key in trusted.gpg.d would vouch for every other repository too.
  keyPathOf: (name) => `/etc/apt/keyrings/${name}.asc`,
  linesOf(spec, keyPath) {
    const fields: Field[] = [
      ["Types", "deb"],
      ["URIs", spec.url],
      ["Suites", spec.suite?.join(" ")],
      ["Components", componentsOf(spec)?.join(" ")],
      ["Architectures", spec.architectures?.join(" ")],
      keyPath === undefined ? ["Trusted", "yes"] : ["Signed-By", keyPath],
      ["Enabled", spec.enabled ? undefined : "no"],
      ...(spec.options ?? []),
    ];
    return fields.flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  },
};

const DNF: Format = {
  pathOf: (name) => `/etc/yum.repos.d/${name}.repo`,
  keyPathOf: (name) => `/etc/pki/rpm-gpg/RPM-GPG-KEY-${name}`,
  linesOf(spec, keyPath) {
    const stray = (["suite", "components", "architectures"] as const).find((it) => spec[it]);
    if (stray) throw invalid(`dnf's repositories have no "${stray}"`, "Leave it out.");
    const fields = new Map<string, string | undefined>([
      ["name", spec.name],
      ["baseurl", spec.url],
      ["enabled", spec.enabled ? "1" : "0"],
      ["gpgcheck", keyPath === undefined ? "0" : "1"],
      ["gpgkey", keyPath && `file://${keyPath}`],
      ...(spec.options ?? []),
    ]);
    const lines = [...fields].flatMap(([name, value]) => (value ? `${name}=${value}` : []));
    return [`[${spec.name}]`, ...lines];
  },
};

export const FORMATS = { deb: APT, rpm: DNF };

/** One entry that is malformed keeps apt from reading any. */
function componentsOf({ suite = [], components }: RepositorySpec): string[] | undefined {
  const flat = suite.filter((it) => it.endsWith("/"));
  if (suite.length === 0) {
    throw invalid('apt needs a "suite"', 'Write it like bookworm, or "./" for a flat repository.');
  }
  if (flat.length === 0) return components?.length ? components : ["main"];
  if (flat.length === suite.length && !components?.length) return undefined;
  throw invalid(
    `the suite ${flat.join(", ")} ends in "/", so it is flat and has no components`,
    'Give it a step of its own without "components", or leave out the "/".',
  );
}

function invalid(message: string, remedy: string): Problem {
  return new Problem({ code: "InvalidValue", message, remedy });
}
