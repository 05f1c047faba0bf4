import { loadavg, uptime } from "node:os";
import { Numeral, formatFloat } from "../../apis/values/value.ts";
import { quickTopic, slowTopic } from "./topic.ts";

/** In the words of date(1), which knows the zone's name and sees at once when the zone changes. */
const LOCAL_FORMATS = {
  year: "%Y",
  month: "%m",
  weekday: "%A",
  weekday_number: "%w",
  weeknumber: "%W",
  day: "%d",
  hour: "%H",
  minute: "%M",
  second: "%S",
  epoch: "%s",
  epoch_int: "%s",
  date: "%Y-%m-%d",
  time: "%H:%M:%S",
  iso8601_basic_short: "%Y%m%dT%H%M%S",
  tz: "%Z",
  tz_offset: "%z",
};

export const clock = slowTopic(["date_time"], async (probe) => {
  const format = async (milliseconds: number, formats: string[]): Promise<string[]> => {
    const instant = `@${Math.floor(milliseconds / 1000)}`;
    return (await probe.output(["date", "-d", instant, `+${formats.join(" ")}`])).trim().split(" ");
  };
  const now = new Date();
  const [parts, january, july] = await Promise.all([
    format(now.getTime(), Object.values(LOCAL_FORMATS)),
    format(Date.UTC(now.getUTCFullYear(), 0, 15), ["%z", "%Z"]),
    format(Date.UTC(now.getUTCFullYear(), 6, 15), ["%z", "%Z"]),
  ]);
  const local = Object.fromEntries(Object.keys(LOCAL_FORMATS).map((key, at) => [key, parts[at]]));
  const [seconds, milliseconds] = now.toISOString().split(/[.Z]/);
  return {
    date_time: {
      ...local,
      iso8601: `${seconds}Z`,
      iso8601_micro: `${seconds}.${milliseconds}000Z`,
      iso8601_basic: `${local["iso8601_basic_short"]}${milliseconds}000`,
      tz_dst: (Number(january[0]) > Number(july[0]) ? january : july)[1],
    },
  };
});

export const load = quickTopic(["uptime_seconds", "loadavg"], () => {
  // A load of 0 is still a float.
  const [one, five, fifteen] = loadavg().map((it) => new Numeral(formatFloat(it), it));
  return {
    uptime_seconds: Math.floor(uptime()),
    loadavg: { "1m": one, "5m": five, "15m": fifteen },
  };
});
