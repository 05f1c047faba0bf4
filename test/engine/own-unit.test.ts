import { expect, test } from "vitest";
import { asksOnlyForStop, waitsForStop } from "../../engine/process/own-unit.ts";

test.each([
  ["systemctl restart tend", "only"],
  ["/usr/bin/systemctl --quiet --system try-restart -- tend.service", "only"],
  ["systemctl stop tend", "only"],
  ["systemctl restart nginx tend", "also"],
  ["systemctl restart ten*", "also"],
  ["systemctl disable --now tend", "also"],
  ["systemctl --job-mode replace restart tend", "also"],
  ["systemctl restart --no-block tend", "not"],
  ["systemctl --user restart tend", "not"],
  ["systemctl -H web restart tend", "not"],
  ["systemctl status tend", "not"],
  ["systemctl restart tender tend.socket", "not"],
  ["echo systemctl restart tend", "not"],
])("%s waits for tend to stop: %s", (command, expected) => {
  const argv = command.split(" ");
  const waits = waitsForStop(argv, "tend.service") ? "also" : "not";
  expect(asksOnlyForStop(argv, "tend.service") ? "only" : waits).toBe(expected);
});
