import { flag, oneOf, wholeNumber } from "../apis/schema/fields.ts";
import { commandLine, defineResource, presence, type Claims } from "../engine/module/index.ts";
import { requireUfw, UFW_RULE, UFW_SETTING } from "./firewall/ufw-kinds.ts";

const policy = oneOf("allow", "deny", "reject").optional();

export const ufw = defineResource({
  name: "ufw",
  summary: "A rule or a setting of the firewall ufw.",
  example: `
    - ufw: allow 22/tcp
    - ufw: { rule: "allow from {{ office }} to any port 5432 proto tcp" }
    - ufw: { incoming: deny, enabled: true }
  `,
  notes: [
    "Allow what you and tend's own peers need before you enable it. ufw lets a rule replace one " +
      "that differs only in its verdict or comment, and a revert does not bring that one back.",
  ],
  givesWay: true,
  kind: UFW_RULE,
  facets: { setting: UFW_SETTING },
  subject: ["rule"],
  shorthand: "rule",
  parameters: {
    rule: commandLine().optional().describe("A rule, as `ufw` takes it."),
    state: presence().describe("Whether the rule should exist."),
    position: wholeNumber(1).optional().describe("Where a new rule goes. The default is last."),
    incoming: policy.describe("What becomes of packets that no rule matches."),
    outgoing: policy.describe("The same, for those that the host sends."),
    routed: policy.describe("The same, for those that it forwards."),
    logging: oneOf("off", "on", "low", "medium", "high", "full")
      .optional()
      .describe("How much is logged."),
    enabled: flag().optional().describe("Whether it is in force, now and after a boot."),
  },
  syntax: { rule: "words" },
  needs: [{ anyOf: ["rule", "incoming", "outgoing", "routed", "logging", "enabled"] }],

  claims({
    rule,
    state,
    position,
    incoming,
    outgoing,
    routed,
    logging,
    ...spec
  }): Claims<true | null> {
    requireUfw();
    const enabled = spec.enabled === undefined ? undefined : spec.enabled ? "yes" : "no";
    // A rule that lets the operator in comes before all that could shut them out.
    const settings = Object.entries({ incoming, outgoing, routed, logging, enabled });
    const wish = state === "present" || null;
    return [
      ...(rule ? [{ id: JSON.stringify(rule), part: "whole", wish, options: { position } }] : []),
      ...settings.flatMap(([id, value]) =>
        value ? { facet: "setting", id, part: "whole", wish: value } : [],
      ),
    ];
  },

  want: (wish: true | null) => wish,
});
