// YAML 1.1's meaning of unquoted values, and Ansible's tags.
import type { Scalar } from "yaml";
import { DocumentReader } from "../../../apis/manifests/yaml-document.ts";
import type { Locate } from "../../../apis/manifests/yaml-limits.ts";
import { quoted, textOf, Verbatim, type Value } from "../../../apis/values/value.ts";
import { readPlainScalar } from "../../../engine/template/python/yaml-reader.ts";
import type { Site } from "../importing.ts";

const VAULT_TAGS = ["!vault", "!vault-encrypted"];
const TEXT_TAGS = ["!!python/unicode", "!!python/str", "!"];
/** Nobody takes these for text, and the octal of a mode is what was meant. */
const UNSURPRISING = /^(?:[Tt]rue|TRUE|[Ff]alse|FALSE|yes|no|Yes|No|~|null|Null|NULL|)$/;
const MODE = /^0[0-7]{3,4}$/;

export class AnsibleReader extends DocumentReader {
  private readonly site: Site;
  private lastKey = "value";
  private hasNumberKey = false;

  constructor(text: string, locate: Locate, site: Site) {
    super(text, locate);
    this.site = site;
  }

  protected override scalar(
    node: Scalar.Parsed,
    tag: string | undefined,
    isUnsafe: boolean,
  ): Value {
    if (VAULT_TAGS.includes(tag ?? "")) {
      const at = this.locate(node.range[0]);
      return this.site.importing.vault.value(node.source, this.lastKey, { ...this.site, at });
    }
    const isTyped = tag ? /^!!(int|float|bool|null)$/.test(tag) : node.type === "PLAIN";
    const value = isTyped ? this.typed(node) : node.source;
    if (tag === "!!float" && typeof value === "bigint") return Number(value);
    return isUnsafe && typeof value === "string" ? new Verbatim(value) : value;
  }

  protected override keyText(key: Scalar.Parsed): string {
    const value = key.type === "PLAIN" && key.tag === undefined ? readPlainScalar(key.source) : "";
    this.lastKey = key.source;
    if (typeof value === "bigint") this.noteNumberKey(key);
    if (typeof value !== "boolean") return key.source;
    const text = value ? "True" : "False";
    if (text.toLowerCase() !== key.source.toLowerCase()) this.noteReading(key, text);
    return text;
  }

  protected override checkTag(tag: string, value: Value, offset: number): void {
    if (![...VAULT_TAGS, ...TEXT_TAGS].includes(tag)) super.checkTag(tag, value, offset);
  }

  protected override noteRepeatedKey(key: string, offset: number, firstLine: number): void {
    const message = `${quoted(key)} is given twice, so that of line ${firstLine} is left out, as in Ansible`;
    this.site.importing.report.note("difference", this.locate(offset), message);
  }

  private typed(node: Scalar.Parsed): Value {
    const value = readPlainScalar(node.source);
    const printed = typeof value === "boolean" ? String(value) : (textOf(value) ?? "");
    const isMode = MODE.test(node.source) && /mode$/.test(this.lastKey);
    if (printed !== node.source && !UNSURPRISING.test(node.source) && !isMode) {
      this.noteReading(node, printed);
    }
    return value;
  }

  /** Once a file, since such keys come in crowds. */
  private noteNumberKey({ range }: Scalar.Parsed): void {
    if (this.hasNumberKey) return;
    this.hasNumberKey = true;
    const message =
      "keys that are numbers are now text, here and further down: they sort and print as text, and need | int for arithmetic";
    this.site.importing.report.note("difference", this.locate(range[0]), message);
  }

  private noteReading({ source, range }: Scalar.Parsed, meaning: string): void {
    const message = `Ansible reads ${source} as ${meaning}, so that is what was written; quote it if you meant text`;
    this.site.importing.report.note("difference", this.locate(range[0]), message);
  }
}
