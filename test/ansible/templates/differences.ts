// The deliberate differences, by their names in the manual. Each excuses as little as it can, and
// has an example that must go on differing.
import type { Case, Outcome } from "./compare.ts";

interface Difference {
  example: Case;
  explains(outcome: Outcome): boolean;
}

const file = (source: string): Case => ({ use: "file", source });

function fails(side: "ansible" | "tend", message: RegExp) {
  return (outcome: Outcome) => message.test(outcome[side].error ?? "");
}

export const DIFFERENCES: Record<string, Difference> = {
  "Keys are text": {
    example: file("{{ {80: 'http'} }}"),
    explains: ({ ansible, tend }) =>
      tend.text !== undefined && ansible.text?.replace(/(?<=[{ ])(\d+): /g, "'$1': ") === tend.text,
  },
  "Entries before methods": {
    example: file("{{ {'items': 1}.items }}"),
    explains: ({ ansible }) => ansible.text?.includes("<built-in method") ?? false,
  },
  "Views are lists": {
    example: file("{{ [range(2)] }}"),
    explains: ({ ansible }) => /range\(\d|dict_(keys|values|items)/.test(ansible.text ?? ""),
  },
  "Refused when checked": {
    example: file("{% if false %}{{ '/' is exists }}{% endif %}"),
    explains: fails("tend", /which a template may not$/),
  },
  "Undefined items": {
    example: { use: "condition", source: "[nope]" },
    explains: (outcome) =>
      outcome.use === "condition" &&
      /^\[nope\]$|map\(attribute='x'\) \| list$/.test(outcome.source) &&
      fails("tend", /is undefined|has no attribute/)(outcome),
  },
  Bytes: {
    example: file("{{ '/w==' | b64decode }}"),
    explains: fails("tend", /^the decoded bytes are not text|has no attribute "encode"/),
  },
  "No anchors": {
    example: file("{% set l = [1] %}{{ [l, l] | to_yaml }}"),
    explains: ({ ansible }) => ansible.wroteAnchor ?? false,
  },
  "One kind of text": {
    example: file("{{ 1 | to_json | type_debug }}"),
    explains: ({ source }) =>
      /(to_\w*(json|yaml)|string|query|lookup|q\().*\| type_debug|(query|lookup|q)\(.*\| pprint/s.test(
        source,
      ),
  },
  "Safe text": {
    example: file("{{ 'a b' | tojson | quote }}"),
    explains: ({ source, ansible, use }) =>
      /\| (e|safe|tojson)\b/.test(source) &&
      (/\| (quote|split)|autoescape/.test(source) ||
        /Markup\([^)]*\): /.test(ansible.text ?? "") ||
        (use === "parameter" && /Markup\(/.test(ansible.text ?? "")) ||
        /cannot represent an object', Markup/.test(ansible.error ?? "")),
  },
  "Address notation": {
    example: file("{{ '10.1' | ipaddr }}"),
    explains: ({ source }) => /'\d+\.\d+' \| ipaddr/.test(source),
  },
  "IPv6 is not IPv4": {
    example: file("{{ '::1/120' | next_nth_usable(1) }}"),
    explains: ({ source }) =>
      /'::[^']*'[^|]*\| (ipsubnet|\w+_usable|ipaddr\('(\w+_usable|peer))/.test(source) ||
      /'[^':]*:[^']*' \| network_in_network\('[^':]*'|'[^':]*' \| network_in_network\('[^':]*:/.test(
        source,
      ),
  },
  "Patterns have a budget": {
    example: file("{{ ('a' * 24 ~ '!') is match('(a+)+$') }}"),
    explains: fails("tend", /takes too long to match$/),
  },
  Mistakes: {
    example: file("{{ [{'a': 1}] | groupby('a') | to_yaml }}"),
    explains: fails("ansible", /cannot represent an object', \(|type date(time)? is not JSON/),
  },
  "Conditions are expressions": {
    example: { use: "condition", source: "1 if true else 0" },
    explains: (outcome) =>
      outcome.use === "condition" && fails("ansible", /end of statement block', got 'if'/)(outcome),
  },
};
