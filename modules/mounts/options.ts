// Mount options, and when those that a mount has will do for those that are asked.

/** Each flag that restricts a mount, and the option that lifts it. */
const OPPOSITES = new Map([
  ["ro", "rw"],
  ["nosuid", "suid"],
  ["nodev", "dev"],
  ["noexec", "exec"],
  ["noatime", "relatime"],
  ["nodiratime", "diratime"],
]);

/** These speak to mount(8) or to systemd, and leave no trace in the kernel. */
const FOR_THE_BOOT = /^(?:defaults|auto|noauto|nofail|nouser|_netdev|comment=.*|x-.*)$/;
const HIDDEN = /^((?:pass|password2?|secret)=).*/s;

/** A comma within quotes, as in an SELinux context, separates nothing. */
export function splitOptions(text: string): string[] {
  return text.match(/(?:"[^"]*"|[^,])+/g) ?? [];
}

export function liveOptions(options: string[]): string[] {
  return options.filter((option) => !FOR_THE_BOOT.test(option));
}

export function isBind(options: string[]): boolean {
  return options.includes("bind") || options.includes("rbind");
}

export function holdsPassword(options: string[]): boolean {
  return options.some((option) => HIDDEN.test(option));
}

/** For a mount that tend did not make, where the kernel lists defaults that nobody asked for. */
export function covers(listed: string[], asked: string[]): boolean {
  const lifting = [...OPPOSITES.values(), "bind", "rbind"];
  const hasSameFlags = [...OPPOSITES.keys()].every(
    (it) => listed.includes(it) === asked.includes(it),
  );
  return hasSameFlags && asked.every((it) => listed.includes(it) || lifting.includes(it));
}

/** A remount keeps a flag unless it is told otherwise. */
export function remountOptions(before: string[], after: string[]): string[] {
  const dropped = before.filter((option) => !after.includes(option));
  const lifted = dropped.flatMap((option) => OPPOSITES.get(option) ?? []);
  return ["remount", ...lifted, ...after.map((option) => (option === "rbind" ? "bind" : option))];
}
