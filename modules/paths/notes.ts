// What the reference says of every module that shares the code in this folder.

export const ON_ATTRIBUTES =
  "A `mode`, `owner` or `group` that is not given is left alone. A mode is octal however it " +
  'is written (`644`, `0644`, `"0644"`, `0o644`), or symbolic (`u=rw,go=r`, `a+X`).';

export const ON_WRITING =
  "A file is written beside its place, synced, and renamed over it. It keeps its owner, " +
  "mode, ACL and extended attributes, or the step fails with the old file untouched. Its " +
  "content is never readable by anyone whom the final mode shuts out. A new file is 0644, " +
  "or 0600 if it holds a secret, and its directory must exist unless `parents` is given.";

export const ON_TEXT =
  "Regular expressions are in Python's syntax. Line endings, a byte-order mark and bytes that " +
  "are not UTF-8 are kept.";

export const ON_LINKS =
  "Links are followed when editing, and not when removing. A link that belongs to another " +
  "user than root or tend's own is followed only to what that user owns.";

export const ON_REMOVING =
  "A path is not removed if a `{{ value }}` written in the step's own `path` is empty, if " +
  "it ends in `/`, or if it holds `//`, `.` or `..`.";
