// Turns what git printed into a problem that may be shown to anyone.
import { Problem } from "../../apis/problem.ts";
import type { Credentials } from "./access.ts";
import { GitFailure } from "./command.ts";

const LONGEST_REASON = 400;
/** Progress, and git's advice that fits any failure. */
const NOISE =
  /^(?:@|From |POST |hint:|[=*+-] |Please make sure|and the repository exists|fatal: Could not read from remote)/;

const REMEDIES: [RegExp, string][] = [
  [
    /Host key verification failed/,
    "Put the server's true key in \"knownHosts\" of the Repository's Secret.",
  ],
  [/Load key|invalid format/, 'Give "sshKey" a private key that has no passphrase.'],
  [/Permission denied \(/, 'Let the server accept the "sshKey" of the Repository\'s Secret.'],
  [
    /Authentication failed|could not read (?:Username|Password)|error: 40[13]/,
    'Check "username", and "password" or "token", in the Repository\'s Secret.',
  ],
  [
    /certificate|CAfile/i,
    "Check the server's certificate, and give its CA as the Secret's \"ca\".",
  ],
  [/error: 30\d/, 'Redirects are not followed. Give the final URL, which often ends in ".git".'],
  [/ssh: not found/, "Install ssh on each control peer."],
];

export function fetchProblem(url: string, failure: GitFailure, credentials: Credentials): Problem {
  const said = withoutPasswords(failure.message, credentials);
  const [, remedy = "Check the URL, and that the control peers can reach it."] =
    REMEDIES.find(([pattern]) => pattern.test(said)) ?? [];
  return new Problem({
    code: "Environment",
    message: `cannot fetch ${url}: ${gist(said)}`,
    remedy,
  });
}

/** For a command on the mirror alone, which should not fail. */
export function localProblem(error: unknown): unknown {
  if (!(error instanceof GitFailure)) return error;
  return new Problem({
    code: "Environment",
    message: `git failed: ${gist(error.message)}`,
    remedy: "Check that the control peers have git 2.34 or later, and room on their disks.",
  });
}

/** What a power cut or a full disk leaves of a mirror. */
export function isDamage(error: unknown): boolean {
  const signs =
    /^(?:error|fatal): (?:.*(?:is corrupt|is empty|cannot lock ref|did not send all)|bad object|not a git repo)/m;
  return error instanceof GitFailure && signs.test(error.message);
}

function gist(said: string): string {
  const lines = said.split(/[\r\n]+/).map((line) => line.trim());
  const telling = lines.filter((line) => line !== "" && !NOISE.test(line)).slice(-2);
  const text = telling
    .map((line) => line.replace(/^(?:fatal|error): | after \d+ ms|\.$/g, ""))
    .join("; ");
  return text.replace(/\p{Cc}/gu, " ").slice(0, LONGEST_REASON) || "git gave no reason";
}

/** A server may repeat what it was sent. */
function withoutPasswords(said: string, credentials: Credentials): string {
  const user = credentials.get("username")?.trim() ?? "git";
  const passwords = ["password", "token"].flatMap((key) => credentials.get(key)?.trim() || []);
  const forms = passwords.flatMap((password) => [
    Buffer.from(`${user}:${password}`).toString("base64"),
    encodeURIComponent(password),
    password,
  ]);
  return forms.reduce((text, form) => text.replaceAll(form, "***"), said);
}
