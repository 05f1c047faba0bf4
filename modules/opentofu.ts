import { defineProposal } from "../engine/module/index.ts";
import { PARAMETERS } from "./opentofu/parameters.ts";
import { propose } from "./opentofu/proposal.ts";

export const opentofu = defineProposal({
  name: "opentofu",
  summary: "Applies or destroys a folder of OpenTofu or Terraform files, and keeps its state.",
  example: `
    - opentofu:
        name: network
        source: network
        vars: { cidr: 10.1.0.0/16 }
        env: { CLOUD_TOKEN: "{{ secrets.cloud.token }}" }
      register: network
    - log: "{{ network.outputs.gateway }}"
    - opentofu: { name: old-network, path: /srv/infra/network, state: absent }
  `,
  notes: [
    "It plans first, and is `unchanged` if there is nothing to do. A plan shows OpenTofu's own. " +
      "It is an action: no revert, prune or drift repair applies or destroys anything.",
    "[OpenTofu and Terraform](../../opentofu.md) says how states are kept, locked and recovered.",
  ],
  result: {
    outputs: "The outputs that are not sensitive, by name.",
    sensitive_outputs: "The others. They are hidden like secrets, and never recorded.",
  },
  hasOutputs: true,
  givesWay: true,
  subject: ["name"],
  parameters: PARAMETERS,
  syntax: { source: "folder" },
  exclusive: [["source", "path"]],
  needs: [{ anyOf: ["source", "path"] }],
  describe: ({ name, state }) => `${state === "absent" ? "destroy" : "apply"}: ${name}`,
  propose,
});
