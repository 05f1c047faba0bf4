import { isDeepStrictEqual } from "node:util";
import { matching, oneOf, oneOrMany, parsedText, type Fields } from "../apis/schema/fields.ts";
import {
  absolutePath,
  commandLine,
  defineResource,
  joinWords,
  splitWords,
  type Claims,
  type Host,
} from "../engine/module/index.ts";
import { ENVIRONMENT_FACET, idOf, PYTHON_PACKAGE } from "./python/kinds.ts";
import type { PipOptions, Release } from "./python/kinds.ts";
import { listInstalled, runPip, type Pip } from "./python/running.ts";

/** A name, and perhaps one version. */
const PLAIN = /^([A-Za-z0-9][\w.-]*)(?:==([\w.+!-]+))?$/;

const argumentList = parsedText("a list of arguments", "Close every quote.", (text) =>
  splitWords([{ kind: "code", text }]),
);

const PARAMETERS = {
  name: oneOrMany(
    matching(/^[^-\0\n][^\0\n]*$/, "a requirement", "Write it like flask or flask==3.0.3."),
  )
    .optional()
    .describe("Requirements, as `pip install` takes them."),
  version: matching(/^[^\0\n]*$/, "a version", "Write it like 3.0.3 or >=3.")
    .optional()
    .describe("For each name."),
  requirements: matching(/^[^\0]+$/, "a path", "Name a file.")
    .optional()
    .describe("A file of them on the host."),
  state: oneOf("present", "absent", "latest")
    .default("present")
    .describe("`latest` also upgrades them."),
  virtualenv: absolutePath()
    .optional()
    .describe("A virtual environment, which is made if it is missing."),
  createWith: commandLine().optional().describe("What makes it. The default is `python3 -m venv`."),
  executable: matching(/^[^\0]+$/, "a program", "Write it like pip3.")
    .default("pip3")
    .describe("Without `virtualenv`, the pip to use."),
  options: argumentList.optional().describe("More arguments for `pip install`."),
  cwd: absolutePath().optional().describe("Where relative paths in requirements start."),
};

type PipSpec = Fields<typeof PARAMETERS>;

export const pip = defineResource({
  name: "pip",
  summary: "Python packages, through pip.",
  example: `
    - pip: { name: [flask==3.0.3, gunicorn], virtualenv: /srv/web/venv }
    - pip: { requirements: /srv/web/requirements.txt, virtualenv: /srv/web/venv }
  `,
  notes: [
    "A list of only `name` and `name==version` is a state, which is planned, repaired and reverted. " +
      "Dependencies stay when a package goes, and so does the virtual environment. pip " +
      "runs as the step's `runAs`.",
    "For anything else, such as `latest`, a range, a URL or a file, only pip can tell what is " +
      "needed. Then the step is an action: a plan says that it would run, and a run counts it as " +
      "changed if pip's list of packages has.",
  ],
  givesWay: true,
  kind: PYTHON_PACKAGE,
  facets: { environment: ENVIRONMENT_FACET },
  subject: ["name", "requirements"],
  shorthand: "name",
  parameters: PARAMETERS,
  syntax: { createWith: "words", options: "words" },
  needs: [{ anyOf: ["name", "requirements"] }],

  claims(spec, host): Claims<Release | null, PipOptions> {
    const {
      virtualenv: id,
      createWith: argv = ["python3", "-m", "venv"],
      options: words = [],
    } = spec;
    const isPresent = spec.state !== "absent";
    const releases = isPlain(spec) ? requirementsOf(spec) : [];
    return [
      ...(id && isPresent
        ? [{ facet: "environment", id, part: "whole", wish: true, options: { argv } }]
        : []),
      ...releases.map((requirement) => {
        const [, name = "", version = null] = PLAIN.exec(requirement) ?? [];
        const wish = isPresent ? { version } : null;
        return { id: idOf(pipOf(spec, host), name), part: "whole", wish, options: { words } };
      }),
    ];
  },

  want(wish: Release | null, current) {
    const isMet = wish && current && (wish.version === null || isSameVersion(wish, current));
    return isMet ? current : wish;
  },

  action: {
    isAsked: (spec) => !isPlain(spec),
    followsClaims: () => true,
    isQuery: () => false,
    describe: (spec) => `run: pip ${joinWords(wordsOf(spec))}`,
    async perform(spec, host) {
      const program = pipOf(spec, host);
      const before = await listInstalled(program, host);
      await runPip(program, { argv: wordsOf(spec), cwd: spec.cwd }, host);
      const wasNeedless = isDeepStrictEqual(before, await listInstalled(program, host));
      return { values: new Map(), wasNeedless };
    },
  },
});

function pipOf({ virtualenv, executable }: PipSpec, host: Host): Pip {
  const program =
    virtualenv === undefined ? executable : `${virtualenv.replace(/\/+$/, "")}/bin/pip`;
  return { program, user: host.surroundings?.runAs };
}

/** A comma parts two requirements, unless a comparison follows it or it stands among extras. */
function requirementsOf({ name = [], version = "" }: PipSpec): string[] {
  const names = name.flatMap((it) => it.split(/\s*,\s*(?![\s<>=!~]|[^[]*\])/));
  return names.map((it) => `${it.trim()}${/^\d/.test(version) ? "==" : ""}${version}`);
}

function isPlain(spec: PipSpec): boolean {
  const isListed = spec.requirements === undefined && spec.state !== "latest";
  // These install other versions than a name asks for, or where "pip list" does not look.
  const isUsual = !spec.options?.some((it) =>
    /^(-[Uet]|--(upgrade|force|editable|target|prefix|root\b))/.test(it),
  );
  return (
    isListed &&
    isUsual &&
    requirementsOf(spec).every((it) => PLAIN.test(it) && !/\.(whl|gz|zip)$/.test(it))
  );
}

/** To pip, 3.0 is 3.0.0. */
function isSameVersion(...releases: Release[]): boolean {
  const [first, second] = releases.map(({ version }) => version?.replace(/(\.0+)+$/, ""));
  return first === second;
}

function wordsOf(spec: PipSpec): string[] {
  const verbs = {
    present: ["install"],
    latest: ["install", "--upgrade"],
    absent: ["uninstall", "--yes"],
  };
  const file = spec.requirements === undefined ? [] : ["--requirement", spec.requirements];
  return [...verbs[spec.state], ...(spec.options ?? []), ...requirementsOf(spec), ...file];
}
