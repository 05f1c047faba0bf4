// The hashes of crypt(3), with the defaults that Ansible takes from passlib.
import { didYouMean } from "../../../apis/suggest.ts";
import { bcrypt } from "../libraries.cjs";
import { str } from "../python/print.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asText } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { digest } from "./encoding.ts";

const ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const MAX_PASSWORD_BYTES = 4096;
const NO_BYTES = Buffer.alloc(0);

interface Settings {
  password: Buffer;
  salt: string;
  rounds: number | undefined;
  ident: string;
}

interface Scheme {
  saltLength: number;
  hash(settings: Settings): string;
}

/** Base 64 as crypt has it: the bytes of each group in the given order, from the lowest bits up. */
function encode(bytes: Buffer, groups: number[][]): string {
  const encoded = groups.flatMap((group) => {
    const bits = group.reduce((sum, index) => sum * 256 + bytes.readUInt8(index), 0);
    return Array.from({ length: group.length + 1 }, (_, at) => ALPHABET[(bits >> (6 * at)) & 63]);
  });
  return encoded.join("");
}

/** One part for each bit of the password's length, from the lowest. */
function byBitsOf({ length }: Buffer, one: Buffer, zero: Buffer): Buffer[] {
  const bits = length === 0 ? [] : Array.from(length.toString(2)).reverse();
  return bits.map((bit) => (bit === "1" ? one : zero));
}

function stretch(hash: string, start: Buffer, key: Buffer, salt: Buffer, rounds: number): Buffer {
  spend((rounds * key.length) / 64);
  // The rounds repeat every 42, so their inputs are laid out once and only the digest is put in.
  const inputs = Array.from({ length: 42 }, (_, round) => {
    const middle = [round % 3 ? salt : NO_BYTES, round % 7 ? key : NO_BYTES];
    return Buffer.concat(round % 2 ? [key, ...middle, start] : [start, ...middle, key]);
  });
  let result = start;
  for (let round = 0; round < rounds; round++) {
    const input = inputs[round % inputs.length] ?? NO_BYTES;
    input.set(result, round % 2 ? input.length - result.length : 0);
    result = digest(hash, input);
  }
  return result;
}

function md5Crypt({ password, salt, rounds }: Settings): string {
  if (rounds !== undefined) throw fault("md5 takes no rounds", "Remove them, or use sha512.");
  const sum = (...parts: Buffer[]): Buffer => digest("md5", Buffer.concat(parts));
  const saltBytes = Buffer.from(salt);
  const filler = Buffer.alloc(password.length, sum(password, saltBytes, password));
  const bits = byBitsOf(password, Buffer.of(0), password.subarray(0, 1));
  const start = sum(password, Buffer.from(`$1$${salt}`), filler, ...bits);
  const groups = [...[0, 1, 2, 3].map((at) => [at, at + 6, at + 12]), [4, 10, 5], [11]];
  return `$1$${salt}$${encode(stretch("md5", start, password, saltBytes, 1000), groups)}`;
}

function shaCrypt(hash: "sha256" | "sha512", usualRounds: number): Scheme["hash"] {
  const [id, third, turn, last] =
    hash === "sha256" ? ([5, 10, 2, [31, 30]] as const) : ([6, 21, 1, [63]] as const);
  const sum = (...parts: Buffer[]): Buffer => digest(hash, Buffer.concat(parts));
  const spread = (bytes: Buffer, times: number): Buffer =>
    Buffer.alloc(bytes.length, sum(...Array<Buffer>(times).fill(bytes)));

  return ({ password, salt, rounds = usualRounds }) => {
    if (rounds < 1000) throw fault(`${rounds} rounds are too few`, "Use at least 1000.");
    const saltBytes = Buffer.from(salt);
    const other = sum(password, saltBytes, password);
    const filler = Buffer.alloc(password.length, other);
    const start = sum(password, saltBytes, filler, ...byBitsOf(password, other, password));
    const key = spread(password, password.length);
    const result = stretch(hash, start, key, spread(saltBytes, 16 + start.readUInt8(0)), rounds);

    const groups = Array.from({ length: third }, (_, at) =>
      [0, 1, 2].map((place) => at + third * ((place + turn * at) % 3)),
    );
    const setting = rounds === 5000 ? "" : `rounds=${rounds}$`;
    return `$${id}$${setting}${salt}$${encode(result, [...groups, [...last]])}`;
  };
}

function blowfishCrypt({ password, salt, rounds = 12, ident }: Settings): string {
  if (salt.length !== 22 || rounds < 4 || !/^2[aby]$/.test(ident)) {
    const remedy = "Give a salt of 22 characters, at least 4 rounds, and an ident of 2a, 2b or 2y.";
    throw fault("these are no settings for bcrypt", remedy);
  }
  spend(2 ** rounds * 300);
  const setting = `$${ident}$${String(rounds).padStart(2, "0")}$${salt}`;
  return bcrypt().hashSync(password.toString(), setting);
}

const SCHEMES = new Map<string, Scheme>([
  ["md5", { saltLength: 8, hash: md5Crypt }],
  ["sha256", { saltLength: 16, hash: shaCrypt("sha256", 535_000) }],
  ["sha512", { saltLength: 16, hash: shaCrypt("sha512", 656_000) }],
  ["bcrypt", { saltLength: 22, hash: blowfishCrypt }],
]);

function randomSalt(length: number): string {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

function hashPassword(
  item: Item,
  type: Item = "sha512",
  givenSalt: Item = null,
  saltSize: Item = null,
  rounds: Item = null,
  ident: Item = null,
): string {
  const name = asText(type)
    .replace(/_crypt$/, "")
    .replace("blowfish", "bcrypt");
  const scheme = SCHEMES.get(name);
  if (!scheme) throw fault(`unknown password hash "${name}"`, didYouMean(name, SCHEMES.keys()));

  const password = Buffer.from(asText(item));
  if (password.includes(0) || password.length > MAX_PASSWORD_BYTES) {
    throw fault("the password is too long, or holds a zero byte", "Check where it comes from.");
  }
  const length = isTruthy(saltSize) ? asCount(saltSize) : scheme.saltLength;
  const salt = isTruthy(givenSalt) ? str(givenSalt) : randomSalt(Math.min(length, 64));
  if (salt.length > scheme.saltLength || /[^./A-Za-z\d]/.test(salt)) {
    const remedy = `Use at most ${scheme.saltLength} letters, digits, dots and slashes.`;
    throw fault(`this is no salt for ${name}`, remedy);
  }
  return scheme.hash({
    password,
    salt,
    rounds: isTruthy(rounds) ? asCount(rounds) : undefined,
    ident: asText(ident ?? "2b"),
  });
}

export const PASSWORD_FILTERS: Builtins = {
  password_hash: ["password, hashtype?, salt?, salt_size?, rounds?, ident?", hashPassword],
};
