import { translateMode } from "../templates/index.ts";
import { isOneOf, orElse, requireOff, stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const DEFAULT_RSA_BITS = 4096n;

export const opensshKeypair: Converter = {
  names: ["openssh_keypair"],
  convert(task) {
    const { args } = task;
    args.pass("backend", "private_key_format");
    requireOff(args, "force");
    const regenerate = args.literal("regenerate") ?? "partial_idempotence";
    if (regenerate === "always" || regenerate === "fail")
      throw args.gap("regenerate", `has no counterpart as ${regenerate}`);
    if (["comment", "mode", "owner", "group"].some((name) => args.has(name))) {
      task.differs("a pair that exists keeps its comment, mode and owner");
    }
    const type = orElse(args.take("type"), "rsa");
    const mode = args.raw("mode");
    return step({
      sshKey: {
        path: args.require("path"),
        state: stateOf(args),
        type,
        bits: args.take("size") ?? (isOneOf(type, "rsa") === true ? DEFAULT_RSA_BITS : undefined),
        comment: args.take("comment"),
        replace: unless(false, regenerate !== "never"),
        mode: mode && translateMode(mode, task.site),
        owner: args.take("owner"),
        group: args.take("group"),
        details:
          ["public_key", "fingerprint", "filename"].some((it) => task.isRead(it)) || undefined,
      },
      derive: task.derive({ filename: "{{ result.key_file }}" }),
    });
  },
};
