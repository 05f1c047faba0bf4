import { defineAction, refuseInDoubt, takeInventory, Unknowable } from "../engine/module/index.ts";
import { UNIT } from "./systemd/kind.ts";
import { hasPlannedUnitFiles } from "./systemd/unit-files.ts";

export const services = defineAction({
  name: "services",
  summary: "Lists the host's services.",
  example: `
    - services: {}
      register: found
    - service: { name: apache2, running: false }
      when: "'apache2.service' in found.services"
  `,
  notes: [
    "It gives what `facts.services` does. In a plan it is `unknown` after a step that may " +
      "change the list.",
  ],
  result: {
    services:
      "By name, such as `ssh.service`, each with `name`, `state` (such as `running` or " +
      "`stopped`), `status` (such as `enabled`) and `source`.",
  },
  subject: [],
  parameters: {},
  output: "services",
  isQuery: () => true,
  describe: () => "list the services",

  async perform(_, host) {
    refuseInDoubt(host);
    if (!host.overlay(UNIT).isEmpty || hasPlannedUnitFiles(host)) {
      throw new Unknowable("depends on earlier changes to units, which a plan does not make");
    }
    return { values: new Map([["services", await takeInventory("services", host)]]) };
  },
});
