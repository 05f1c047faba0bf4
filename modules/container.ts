import { resolve } from "node:path";
import { compareText } from "../apis/fleet.ts";
import { MiB } from "../apis/limits.ts";
import { because, fields, flag, listOf, matching, parsedText } from "../apis/schema/fields.ts";
import { size, text, type Schema } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence, type Claim } from "../engine/module/index.ts";
import { CONTAINER_RUNNER } from "./containers/runner.ts";
import { MOST_PROCESSES, TMP_BYTES, type ContainerSettings } from "./containers/settings.ts";
import { programKind, wantRunning } from "./programs/kind.ts";
import { ON_LOGS, ON_RESTARTS, PROGRAM_PARAMETERS, programName } from "./programs/settings.ts";
import { settingsOf } from "./programs/settings.ts";

const CONTAINER = programKind(CONTAINER_RUNNER);
/** With less, a runtime cannot start, and the kernel takes no quota. */
const [LEAST_MEMORY_BYTES, LEAST_CORES] = [6 * MiB, 0.01];

export const container = defineResource({
  name: "container",
  summary: "A program that is kept running in a container, from an image or the host's programs.",
  example: `
    - container:
        name: web
        command: [node, server.js]
        cwd: /app
        mounts: [{ source: /srv/web, target: /app }]
        memory: 256Mi
        cpu: 0.5
        network: host
    - container: { name: cache, image: docker.io/library/redis:7, network: /run/netns/cache }
  `,
  notes: [
    `It needs root. ${ON_RESTARTS}`,
    "Without `image` it is run by crun, or else runc. Its root is read-only, and shows the " +
      "host's `/usr`, `/bin`, `/lib` and `/opt`, and of `/etc` only what programs need, such as " +
      `certificates and \`resolv.conf\`. It has ${TMP_BYTES / MiB} MiB of \`/tmp\` to itself.`,
    "With `image` it is run by podman, which pulls the image only if it is missing, and keeps it " +
      "afterwards. `command` replaces the image's entry point and arguments. What it writes " +
      "outside its mounts is lost when it ends. An image that has no `/bin/sh` needs the package " +
      "catatonit on the host.",
    "It has no capabilities and can gain none, sees only its own processes, and may have " +
      `${MOST_PROCESSES} of them, threads included. podman's seccomp profile applies if the host ` +
      "has that. In any network but the host's it may listen on ports below 1024: a namespace " +
      "that it joins is set to allow that, and stays so.",
    "A mount leaves out what is mounted within its source, and its user needs the right to read " +
      "it. If a mounted file is replaced, the container keeps the old one: mount its folder to " +
      "pass changes on.",
    ON_LOGS,
    "Standard output and standard error each keep their order in the log, but one may overtake the other.",
    "Tested with runc 1.1 and podman 4.3, and by hand with crun 1.8, on version 1 of cgroups. Not tested: version 2, where " +
      "systemd is asked for the cgroup, and SELinux.",
  ],
  givesWay: true,
  kind: CONTAINER,
  subject: ["name"],
  parameters: {
    name: programName().describe("What tend knows it by, and its host name."),
    state: presence(),
    image: matching(
      /^\w[\w.:/@+-]*$/,
      "an image's name",
      "Write it like docker.io/library/redis:7.",
    )
      .optional()
      .describe("An OCI image. Without one, it has the host's programs."),
    ...PROGRAM_PARAMETERS,
    cwd: absolutePath().optional().describe("Where it runs. The default is the image's, or `/`."),
    user: text().default("nobody").describe("A user of the host's, or a number that need be none."),
    memory: size()
      .refine(
        (bytes) => bytes >= LEAST_MEMORY_BYTES,
        because("it is too little", "Give 6Mi or more."),
      )
      .optional()
      .describe("It is killed if it needs more. It gets no swap."),
    cpu: cores().optional().describe("How many cores' time it may use, such as 0.5."),
    mounts: listOf(
      fields({
        source: absolutePath().describe("A folder or a file of the host's."),
        target: absolutePath().describe("Where the container sees it."),
        writable: flag().default(false).describe("Whether it may write there."),
      }),
    )
      .default([])
      .describe("What else it sees of the host."),
    network: matching(
      /^(none|host|\/[^\0]+)$/,
      "a container's network",
      'Use "none", "host", or the path of a namespace such as /run/netns/web.',
    )
      .default("none")
      .describe("`none` has only a loopback. Or `host`, or the path of a network namespace."),
  },
  needs: [{ anyOf: ["command", "image"], state: "present" }],
  reach: ({ name }) => (name === undefined ? [] : [{ kind: CONTAINER, id: name }]),

  claims(spec, host): Claim<ContainerSettings | null>[] {
    const { name: id, user, network } = spec;
    if (spec.state === "absent") return [{ id, part: "whole", wish: null }];
    const mounts = spec.mounts
      .map((mount) => ({ ...mount, target: resolve(mount.target) }))
      .sort((a, b) => compareText(a.target, b.target));
    const wish = {
      ...settingsOf(`container-${id}`, spec, host),
      ...{ user, network, mounts, image: spec.image ?? null },
      ...{ memoryBytes: spec.memory ?? null, cores: spec.cpu ?? null },
    };
    return [{ id, part: "whole", wish }];
  },

  want: wantRunning<ContainerSettings>,
});

function cores(): Schema<number> {
  const pattern = /^\d{1,4}(?:\.\d+)?$/;
  const parse = (input: string): number | undefined =>
    pattern.test(input) && Number(input) >= LEAST_CORES ? Number(input) : undefined;
  return parsedText("a number of cores", "Write it like 0.5 or 2, from 0.01.", parse, { pattern });
}
