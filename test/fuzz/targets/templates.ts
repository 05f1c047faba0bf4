// The syntax of templates and conditions, from the grammar that is compared with Ansible.
import assert from "node:assert/strict";
import { decodeMap, encodeValue } from "../../../apis/values/codec.ts";
import { compileExpression, compileTemplate } from "../../../engine/template/index.ts";
import { VARS } from "../../ansible/templates/expressions.ts";
import { Generator } from "../../ansible/templates/generate.ts";
import { contextOf, fileOrigin } from "../../engine/template/support.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { isTaken } from "../oracles.ts";
import type { Input } from "../target.ts";

const VOCABULARY = [
  ...words(
    `{{ }} {% %} {# #} {%- -%} {%+ ( ) [ ] { } , : . | ~ ** // == = * ' " \\x \\u \\N{ 0x 1e`,
  ),
  ...words(`not and or in is if else for recursive loop caller varargs super() self omit vars`).map(
    (word) => ` ${word} `,
  ),
  ...[
    ...["raw", "endraw", "else", "elif on", "endif", "if on", "for a in words", "endfor", "break"],
    ...["set a", "endset", "set a.b = 1", "macro m(a=m)", "endmacro", "call m()", "endcall"],
    ...["block b", "endblock", "filter upper", "endfilter", "with a = 1", "endwith"],
    ...["include 'part'", "extends 'part'", "import 'part' as p", "from 'part' import m"],
    ...["include 'self'", "extends 'self'", "import 'self' as s"],
  ].map((tag) => `{% ${tag} %}`),
];
const HEADERS = [
  "#jinja2: trim_blocks: False, lstrip_blocks: True\n",
  "#jinja2:variable_start_string:'[%', variable_end_string:'%]', newline_sequence:'\\r\\n'\n",
];
const PART = "{% macro m(a) %}{{ a }}{% endmacro %}{% block b %}{{ name }}{% endblock %}";

const variables = decodeMap(VARS);
const asGiven = encodeValue(variables);

export function draw(dice: Dice): Input {
  const grammar = new Generator(dice.seed());
  const { use, source } = dice.oneIn(2) ? grammar.template() : dice.pick(grammar.expression());
  const header = use === "file" && dice.oneIn(10) ? dice.pick(HEADERS) : "";
  return { [use]: damageText(dice, header + source, VOCABULARY) };
}

export function check({ file, parameter, condition = "" }: Input) {
  const context = contextOf(Object.fromEntries(variables), { part: PART, self: file ?? "" });
  const inline = { ...fileOrigin(), isFile: false };
  const wasTaken = isTaken(() => {
    if (file !== undefined) compileTemplate(file, fileOrigin()).render(context);
    else if (parameter !== undefined) compileTemplate(parameter, inline).evaluate(context);
    else compileExpression(condition, { ...inline, isCondition: true }).evaluate(context);
  });
  assert.equal(encodeValue(variables), asGiven, "the template changed a variable");
  return wasTaken;
}
