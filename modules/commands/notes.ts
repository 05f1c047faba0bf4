// What the reference says of both `command` and `shell`.

export const RUN_NOTES = [
  "A status other than 0 fails the step, with the end of the command's standard error. Each " +
    "output stream is cut at 16 MiB.",
  "The step ends when the command exits, and what that left in the background lives on. At " +
    "a timeout or a cancellation, the command and its descendants get SIGTERM, then SIGKILL " +
    "two seconds later.",
  "A command may [restart tend itself](../../restarts.md#restarting-tend).",
  "`creates` and `removes` take no wildcards. A plan runs `unless` too. `user` needs " +
    "util-linux's `setpriv`.",
];

export const RUN_RESULT = {
  rc: "The exit status.",
  stdout: "The standard output, without its final newlines.",
  stderr: "The standard error, without its final newlines.",
  stdout_lines: "The standard output as a list of lines.",
  stderr_lines: "The standard error as a list of lines.",
};
