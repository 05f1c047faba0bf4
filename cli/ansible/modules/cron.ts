import { isTemplate } from "../templates/index.ts";
import { stateOf, unless } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const TIMES = ["minute", "hour", "day", "month", "weekday"];

export const cron: Converter = {
  names: ["cron"],
  aliases: { value: "job", dom: "day", dow: "weekday" },

  convert({ args, site }) {
    if (args.flag("backup")) args.drop("backup", '"tend revert" brings back what was there');
    const [name, job] = [args.require("name"), args.take("job")];
    const where = { user: args.take("user"), file: args.take("cron_file"), state: stateOf(args) };
    if (args.literalFlag("env")) {
      args.pass(...TIMES);
      const place = { after: args.take("insertafter"), before: args.take("insertbefore") };
      return step({ crontab: { variable: name, value: job, ...place, ...where } });
    }

    if (isTemplate(job)) {
      const message = "the values in this job reach cron's shell as code";
      site.importing.report.note("unquoted", args.at("job"), message);
    }
    const times = TIMES.map((it) => [it, args.take(it)] as const).filter(
      ([, value]) => value !== "*",
    );
    const when = { ...Object.fromEntries(times), nickname: args.take("special_time") };
    const disabled = unless(false, args.flag("disabled"));
    return step({ crontab: { name, ...when, job, disabled, ...where, marker: "Ansible" } });
  },
};
