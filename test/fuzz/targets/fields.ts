// The small languages of single fields: durations, sizes, modes, schedules and addresses.
import assert from "node:assert/strict";
import { joinHostPort, splitHostPort } from "../../../apis/address.ts";
import { dnsName } from "../../../apis/dns-name.ts";
import { ipRange, spanOf } from "../../../apis/ipv4.ts";
import type { Schema } from "../../../apis/schema/fields.ts";
import {
  formatDuration,
  formatSize,
  parseDuration,
  parseSize,
} from "../../../apis/schema/units.ts";
import { validate } from "../../../apis/schema/validate.ts";
import { hours } from "../../../apis/time/hours.ts";
import { Schedule, schedule } from "../../../apis/time/schedule.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { schedule as crontabSchedule } from "../../../modules/cron/schedule.ts";
import { applyMode, parseMode } from "../../../modules/paths/mode.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { assertHelpful } from "../oracles.ts";
import type { Input } from "../target.ts";

const NOW = Date.UTC(2030, 2, 30, 12);
const SCHEDULES = ["30 2 * * 1-5", "*/5 0-6/2 1,15 jan-mar sun", "0 0 29 2 *", "@daily"];

function language<T>(
  samples: string[],
  read: (text: string) => T | undefined,
  checkMeaning: (value: T) => void,
) {
  const check = (text: string) => {
    const value = read(text);
    if (value !== undefined) checkMeaning(value);
    return value !== undefined;
  };
  return { samples, check };
}

function readerOf<T>(schema: Schema<T>) {
  return (text: string) => {
    const result = validate(schema, new Sourced(text), "the field");
    if (result.ok) return result.data;
    for (const problem of result.problems) assertHelpful(problem, { isOfFile: false });
    return undefined;
  };
}

const LANGUAGES = {
  duration: language(words("500ms 1h30m 1.5d 0s"), parseDuration, (it) =>
    assert.equal(parseDuration(formatDuration(it)), it),
  ),
  size: language(words("512 128Mi 1.5Gi 8191Ti"), parseSize, (it) =>
    assert.equal(parseSize(formatSize(it)), it),
  ),
  mode: language(words("0644 0o755 u=rw,go=r a+X,g=u-w +t"), parseMode, (it) => {
    const bits = applyMode(it, 0o644, false);
    assert.equal(bits & 0o7777, bits);
  }),
  hours: language(["Mon-Fri 09:00-17:00", "Sat, Sun 22:00 - 6:00"], readerOf(hours()), (it) =>
    assert.ok(it.from !== it.until && it.days.every((day) => day >= 0 && day < 7)),
  ),
  schedule: language(
    [...SCHEDULES, "*/10 0 0 L * 5#2", "0 0 15W * *"],
    readerOf(schedule()),
    (it) => {
      const times = new Schedule(it, "Europe/Berlin");
      const next = times.after(NOW);
      assert.ok(next !== undefined && next > NOW, "it is never due");
      assert.equal(times.latestBy(next), next);
      assert.ok((times.latestBy(next - 1) ?? 0) <= NOW, "a due time was passed over");
    },
  ),
  crontab: language(SCHEDULES, readerOf(crontabSchedule()), (it) =>
    assert.match(it, /^(@[a-z]+|[\w*,/-]+( [\w*,/-]+){4})$/),
  ),
  endpoint: language(words("db.example:5432 [fe80::1%eth0]:1"), splitHostPort, (it) =>
    assert.deepEqual(splitHostPort(joinHostPort(it.host, it.port)), it),
  ),
  range: language(words("10.0.0.0/8 192.0.2.128/25"), readerOf(ipRange()), (it) =>
    assert.ok(Object.values(spanOf(it)).every(Number.isSafeInteger)),
  ),
  name: language(words("Shop.example.com. a-1.b"), readerOf(dnsName()), (it) =>
    assert.ok(it.split(".").every((label) => /^[a-z\d-]{1,63}$/.test(label))),
  ),
};

export function draw(dice: Dice): Input {
  const [name, { samples }] = dice.pick(Object.entries(LANGUAGES));
  return { [name]: damageText(dice, dice.pick(samples), [..."0123456789*/,-LW#? "]) };
}

export function check(input: Input) {
  return Object.entries(LANGUAGES).some(([name, it]) => name in input && it.check(input[name]!));
}
