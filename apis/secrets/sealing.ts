// A sealed value is an age file in base64. Its first line, inside the encryption, says which key of
// which Secret it is for, so that whoever may write another Secret cannot have it opened there.
import { Problem, type Location } from "../problem.ts";

const FORMAT = "tend-secret-1";

/** One key of one Secret. */
export interface Slot {
  namespace: string;
  name: string;
  key: string;
}

export function slotId({ namespace, name, key }: Slot): string {
  return `${namespace}/${name}/${key}`;
}

/** Each of the recipients can open it. */
export async function seal(
  value: string,
  slot: Slot,
  recipients: string | readonly string[],
): Promise<string> {
  const { Encrypter } = await import("age-encryption");
  const encrypter = new Encrypter();
  try {
    for (const recipient of [recipients].flat()) encrypter.addRecipient(recipient);
  } catch {
    // It is not quoted, in case a private key has been given by mistake.
    const remedy = 'Give what "tend secret recipient" prints, which starts with "age1".';
    throw new Problem({ code: "Usage", message: "that is not an age recipient", remedy });
  }
  const file = await encrypter.encrypt(`${FORMAT} ${slotId(slot)}\n${value}`);
  return Buffer.from(file).toString("base64");
}

export async function unseal(
  sealed: string,
  slot: Slot,
  identities: readonly string[],
  at?: Location,
): Promise<string> {
  const refusal = (reason: string): Problem =>
    new Problem({
      code: "InvalidValue",
      at,
      message: `the sealed value of "${slot.key}" ${reason}`,
      remedy: `Seal it with "tend secret seal -n ${slot.namespace} ${slot.name} ${slot.key}".`,
    });

  const { Decrypter } = await import("age-encryption");
  const decrypter = new Decrypter();
  for (const identity of identities) decrypter.addIdentity(identity);
  const text = await decrypter.decrypt(Buffer.from(sealed, "base64"), "text").catch(() => {
    throw refusal("is damaged, or was sealed for another cluster");
  });

  const header = `${FORMAT} ${slotId(slot)}\n`;
  if (text.startsWith(header)) return text.slice(header.length);
  if (!text.startsWith(`${FORMAT} `)) throw refusal("is in a format that this tend does not know");
  throw refusal("was sealed for another namespace, Secret or key");
}

/** How many keys open it. */
export function countRecipients(sealed: string): number {
  const [header = ""] = Buffer.from(sealed, "base64").toString("latin1").split("\n--- ", 1);
  return header.split("\n-> X25519 ").length - 1;
}

/** Whether it looks like one, which is all that can be told without the cluster. */
export function looksSealed(text: string): boolean {
  return Buffer.from(text.trim().slice(0, 64), "base64")
    .toString()
    .startsWith("age-encryption.org/");
}
