import { messageOf, Problem } from "../../apis/problem.ts";

const ACL = "system.posix_acl_access";
/** The kernel works these out from the content, so the old ones would be wrong. */
const INTEGRITY = ["security.ima", "security.evm"];

/** An ACL is a version of four bytes, then entries of a tag, permissions and an id. */
const ACL_LAYOUT = { header: 4, entry: 8, permissions: 2, maskTag: 0x10, otherTag: 0x20 };

/** Gives a file's successor its ACL, its SELinux label and its other extended attributes. */
export async function copyExtendedAttributes(from: string, to: string): Promise<void> {
  try {
    const xattr = await import("@napi-rs/xattr");
    const namesOf = (path: string): string[] => {
      try {
        return xattr.listAttributesSync(path);
      } catch (error) {
        if (/not supported/i.test(messageOf(error))) return [];
        throw error;
      }
    };

    // The directory's default ACL must not give the file readers that it did not have.
    if (namesOf(to).includes(ACL)) xattr.removeAttributeSync(to, ACL);
    const names = namesOf(from).filter((name) => !INTEGRITY.includes(name));
    // The ACL comes last, since it may take away the right to set the others.
    for (const name of names.sort((a, b) => Number(a === ACL) - Number(b === ACL))) {
      const value = xattr.getAttributeSync(from, name);
      if (!value) throw new Error(`cannot read ${name}`);
      if (xattr.getAttributeSync(to, name)?.equals(value)) continue;
      xattr.setAttributeSync(to, name, name === ACL ? closed(value) : value);
    }
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: `cannot keep the extended attributes of ${from}: ${messageOf(cause)}`,
      remedy: 'The file is untouched. Run tend as root, or add "inPlace: true".',
      cause,
    });
  }
}

/** Setting an ACL sets the mode too. This one grants others nothing until the mode is set. */
function closed(acl: Buffer): Buffer {
  const { header, entry, permissions, maskTag, otherTag } = ACL_LAYOUT;
  const copy = Buffer.from(acl);
  for (let offset = header; offset < copy.length; offset += entry) {
    const tag = copy.readUInt16LE(offset);
    if (tag === maskTag || tag === otherTag) copy.writeUInt16LE(0, offset + permissions);
  }
  return copy;
}
