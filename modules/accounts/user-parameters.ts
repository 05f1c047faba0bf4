import { because, flag, matching, oneOf } from "../../apis/schema/fields.ts";
import { parsedText, text, wholeNumber, type Fields } from "../../apis/schema/fields.ts";
import { commaList, details, presence } from "../../engine/module/index.ts";
import { accountId, accountName, nameOrId } from "./fields.ts";
import { keyBits, keyType } from "./key-pair.ts";
import { dayOf } from "./policy.ts";

const path = matching(/^\/[^\0\r\n:]*$/, "an absolute path", 'Start it with "/", and use no ":".', {
  also: [],
});

/** Its error does not quote the value, which may well be the password itself. */
const hash = text().refine(
  (value) => /^(?:[!*]+|!?\$\w+[$,][\w./$=,+-]+)$/.test(value),
  because("this is not a password hash", 'Make one with the "password_hash" filter, or give "!".'),
);

const days = wholeNumber(-1, 99_999).transform((count) => (count < 0 ? null : count));

const date = parsedText("a date", 'Write it like 2030-01-31, or "never".', (value) =>
  value === "never" ? null : dayOf(value),
);

export const USER_PARAMETERS = {
  name: accountName.describe("The user's name."),
  state: presence(),
  uid: accountId.optional().describe("Its id. A new user gets the next free one."),
  group: nameOrId.optional().describe("Its primary group. A new user gets one of its own name."),
  reuseGroup: flag()
    .default(true)
    .describe(
      "If false, a new user whose name a group has already gets `useradd`'s default group.",
    ),
  groups: commaList(nameOrId).optional().describe("Other groups that it must be in."),
  exactGroups: flag().default(false).describe("Takes it out of all groups not in `groups`."),
  comment: matching(/^[^\p{Cc}:]*$/u, "a comment", 'Use one line, with no ":".', {
    pattern: undefined,
  })
    .optional()
    .describe("Its full name, or what it is for."),
  shell: path.optional().describe("Its login shell."),
  home: path.optional().describe("Its home. Changing this moves no files, without `moveHome`."),
  moveHome: flag().default(false).describe("Moves the old home to a new `home` that is missing."),
  createHome: flag()
    .optional()
    .describe("Makes a missing home. The default does, for a new user or a given `home`."),
  removeHome: flag()
    .default(false)
    .describe("With `state: absent`, removes its home and all that is in it."),
  force: flag().default(false).describe("With `state: absent`, removes it although it is in use."),
  system: flag().default(false).describe("A new user gets an id from the system's range."),
  password: hash.optional().describe("A password hash, or `!` for no password."),
  updatePassword: oneOf("always", "onCreate")
    .default("always")
    .describe("With `onCreate`, only a new user gets `password`, and may then change it."),
  passwordLocked: flag().optional().describe("Locks the password. SSH keys still work."),
  passwordMinDays: days.optional().describe("Days before a password may change. -1 is none."),
  passwordMaxDays: days.optional().describe("Days until a password must change. -1 is never."),
  passwordWarnDays: days.optional().describe("Days of warning before that. -1 is none."),
  expires: date.optional().describe("The day from which it cannot log in at all, or `never`."),
  generateKey: flag().default(false).describe("Makes it an SSH key pair, as `sshKey` would."),
  keyType: keyType.describe("That key's algorithm."),
  keyBits: keyBits.describe("Its size."),
  keyPath: text().optional().describe("Its path, from the home. The default is `.ssh/id_TYPE`."),
  keyComment: text().default("").describe("What follows the public key."),
  details: details(),
};

export type UserSpec = Fields<typeof USER_PARAMETERS>;
