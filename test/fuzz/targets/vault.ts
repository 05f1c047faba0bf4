// Ansible Vault's files.
import assert from "node:assert/strict";
import { decrypt } from "../../../cli/ansible/vault/cipher.ts";
import { encrypted } from "../../support/ansible-vault.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

const PLAIN = "password: hunter2\n";
const SEALED = encrypted(PLAIN, "key", Buffer.alloc(32, 7));
const VOCABULARY = ["\n", " ", ...words("0a 30 66 ; ;label 1.2")];

export function draw(dice: Dice): Input {
  return { armored: damageText(dice, SEALED, VOCABULARY) };
}

export function check({ armored = "" }: Input) {
  return isTaken(() => {
    const opened = decrypt(armored, [Buffer.from("key")], { file: "f", line: 1, column: 1 });
    if (opened) assert.equal(opened.toString(), PLAIN);
  });
}
