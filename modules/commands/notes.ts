// What the reference says of both `command` and `shell`.

export const RUN_NOTES = [
  "A status other than 0 fails the step, with the end of the command's standard error. Each " +
    "output stream is cut at 16 MiB.",
  "The step ends when the command exits, and what that left in the background lives on. At " +
    "a timeout or a cancellation, the command and its descendants get SIGTERM, then SIGKILL " +
    "two seconds later.",
  "A command may [restart tend itself](../../restarts.md#restarting-tend).",
  "With `expand`, `creates` and `removes` may start with `~`, and hold `$NAME` and the wildcards " +
    "`*`, `?` and `[...]`. A variable that is not set stays as it is.",
  "A plan runs `unless` too. `user` needs util-linux's `setpriv`.",
];

export const RUN_RESULT = {
  rc: "The exit status.",
  stdout: "The standard output, without its final newlines.",
  stderr: "The standard error, without its final newlines.",
  stdout_lines: "The standard output as a list of lines.",
  stderr_lines: "The standard error as a list of lines.",
  cmd: "With `details`, what was run.",
  start: "With `details`, the node's time when it began, like `2025-03-01 14:05:09.120000`.",
  end: "With `details`, when it ended.",
  delta: "With `details`, how long it took, like `0:00:01.250000`.",
};
