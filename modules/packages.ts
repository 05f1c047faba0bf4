import { defineAction, refuseInDoubt, takeInventory } from "../engine/module/index.ts";

export const packages = defineAction({
  name: "packages",
  summary: "Lists the packages that are installed.",
  example: `
    - packages: {}
      register: installed
    - log: "nginx is at {{ installed.packages.nginx[0].version }}"
      when: "'nginx' in installed.packages"
  `,
  notes: [
    "It gives what `facts.packages` does. In a plan it is `unknown` after a step that may " +
      "change the list.",
  ],
  result: {
    packages:
      "By name, a list of what is installed under it, each with `name`, `version`, `arch` and " +
      "`source`.",
  },
  subject: [],
  parameters: {},
  output: "packages",
  isQuery: () => true,
  describe: () => "list the packages",

  async perform(_, host) {
    refuseInDoubt(host);
    return { values: new Map([["packages", await takeInventory("packages", host)]]) };
  },
});
