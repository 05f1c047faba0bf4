// Names a repository and a commit in it, changing nothing.
import { hasCode, Problem } from "../../apis/problem.ts";
import { because, matching, text, type Schema } from "../../apis/schema/fields.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { credentialsIn, parseWebUrl, withoutCredentials } from "../web/url.ts";
import { Git, type Remote } from "./git.ts";

const COMMIT = /^[\da-f]{40}$/i;
/** A path, a URL, or `host:path` as scp has it. No host in it can pass for an option. */
const ADDRESS =
  /^(\/.*|file:\/\/\/.*|(https?|ssh|git):\/\/([^/]*@)?[\w[]\S*|(\w[\w.-]*@)?\w[\w.-]*:(?!:|\/\/)[^\s-].*)$/;

/** It may hold a token, so its message never quotes it. */
export function repositoryAddress(): Schema<string> {
  return text().refine(
    (url) =>
      ADDRESS.test(url) && (!url.startsWith("http") || !url.includes("//") || URL.canParse(url)),
    because(
      "it is not the address of a repository",
      "Write it like https://example.com/web.git, git@example.com:web.git or /srv/web.git.",
    ),
  );
}

export function refName(): Schema<string> {
  const remedy = "Write it like main, v2.1 or refs/tags/v2.1, or give a commit's whole hash.";
  return matching(/^(?!-)[^\0- ~^:?*[\\]+$/, "a branch, a tag or a commit", remedy);
}

/** Moves credentials out of the URL, which git would store and show. */
export function remoteOf(given: Remote): Remote {
  const { keyFile, knownHosts, acceptHostKey } = given;
  const url = parseWebUrl(given.url);
  if (!url) return { url: given.url, keyFile, knownHosts, ...(acceptHostKey && { acceptHostKey }) };
  const credentials = credentialsIn(url, given);
  if (!credentials) return { url: given.url };
  if (/[\0\r\n]/.test(credentials.username + credentials.password)) {
    throw new Problem({
      code: "InvalidValue",
      message: "the username or the password is more than one line",
      remedy: 'Pass it through the "trim" filter.',
    });
  }
  return { url: withoutCredentials(url).href, ...credentials };
}

export function shownAddress(address: string): string {
  return address.replace(/^(https?:\/\/)[^/]*@/, "$1");
}

/** A whole hash needs no question to the repository. */
export async function resolveRef(
  ref: string,
  setting: { remote: Remote; uid: number },
  host: Host,
): Promise<string> {
  if (COMMIT.test(ref)) return ref.toLowerCase();
  const { url } = setting.remote;
  const git = new Git(setting, host);
  const isWhole = ref === "HEAD" || ref.startsWith("refs/");
  const names = isWhole ? [ref] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
  const advertised = await list(git, host, "--", url, ...names.flatMap((it) => [it, `${it}^{}`]));
  // An annotated tag is listed twice, and the second is its commit.
  const commits = names.flatMap((it) => advertised.get(`${it}^{}`) ?? advertised.get(it) ?? []);
  const [commit] = commits;
  if (commit !== undefined && commits.every((it) => it === commit)) return commit;
  if (commit !== undefined) {
    throw new Problem({
      code: "InvalidValue",
      message: `${url} has both a branch and a tag "${ref}"`,
      remedy: `Write ${names.join(" or ")}.`,
    });
  }
  const all = await list(git, host, "--refs", "--heads", "--tags", "--", url);
  const known = Array.from(all.keys(), (name) => name.replace(/^refs\/\w+\//, ""));
  throw new Problem({
    code: "NotFound",
    message: `${url} has no ${ref === "HEAD" ? "default branch" : `branch or tag "${ref}"`}`,
    remedy: /^[\da-f]{7,}$/i.test(ref)
      ? "For a commit, give all 40 digits."
      : didYouMean(ref, known),
  });
}

async function list(git: Git, host: Host, ...words: string[]): Promise<Map<string, string>> {
  try {
    const lines = (await git.say("ls-remote", ...words)).matchAll(/^(\w+)\t(.+)$/gm);
    return new Map(Array.from(lines, ([, commit = "", name = ""]) => [name, commit]));
  } catch (error) {
    // Its key, or the repository itself, may be among those changes.
    if (!hasCode(error, "StepFailed") || !host.forecast.hasChanges) throw error;
    throw new Unknowable("depends on a repository that cannot be reached before the changes above");
  }
}
