const PASSWORD = /^ansible_(?:\w+_)?(?:pass(?:word|phrase)?|private_key)$/;
/** As in a line that has been commented out. */
const PASSWORD_IN_TEXT = /(\bansible_\w*pass\w*["']?[ \t]*[=:]).*/g;

/** Whether the variable is one with which Ansible logs in to a host, or becomes root there. */
export function isConnectionPassword(name: string): boolean {
  return PASSWORD.test(name);
}

export function withoutConnectionPasswords(text: string): string {
  return text.replace(PASSWORD_IN_TEXT, "$1...");
}
