import { step, type Converter } from "./converter.ts";

export const timezone: Converter = {
  names: ["timezone"],
  aliases: { rtc: "hwclock" },
  convert({ args, differs }) {
    differs("it also corrects /etc/timezone, which Ansible leaves stale under systemd");
    return step({ timezone: args.require("name") });
  },
};
