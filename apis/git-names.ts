// What git's URLs mean, and how its commits are shown.

export type Transport = "ssh" | "https" | "http" | "file";

const WITH_SCHEME =
  /^(ssh|https?):\/\/(?:([^/]*)@)?(\w[\w.-]*|\[[\da-f:.]+\])(?::\d+)?\/[^\s?#]*$/i;
const LIKE_SCP = /^(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[\da-f:.]+\]):(?![:-]|\/\/)[^\s@]+$/i;
const LOCAL = /^(?:file:\/\/)?\/\P{Cc}*$/u;

export function transportOf(url: string): Transport | undefined {
  if (LOCAL.test(url)) return "file";
  if (LIKE_SCP.test(url)) return "ssh";
  const [, scheme, user = "git"] = WITH_SCHEME.exec(url) ?? [];
  const isPlain = /^\w[\w.@-]*$/.test(user) && /^[a-z]+$/.test(scheme ?? "");
  return isPlain ? (scheme as Transport) : undefined;
}

/** Whether others on the network could read and alter what is fetched. */
export function isExposed(url: string): boolean {
  const host = WITH_SCHEME.exec(url)?.[3] ?? "";
  return transportOf(url) === "http" && !/^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(host);
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}
