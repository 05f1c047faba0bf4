// Pieces of text for the grammar, and the grammars of patterns, queries and templates.
import { choices } from "./expressions.ts";

const words = (text: string) => text.split(" ");
const optional = (text: string) => ["", "", ...words(text)];

const VALUES = {
  digit: words("0 1 1 2 2 3 4 5 7 9"),
  small: words("0 1 2 3 4 5 7 8 10 12 17 25 40"),
  index: words("0 1 2 3 -1 -2 -3 9 -9"),
  base: words("0 2 8 10 16"),
  slice: words("@index: :@index @index:@index ::-1 @index::@index @index:@index:@index"),
  sign: words("+ - * // % + *"),
  order: words("< <= > >= == !="),
  letter: [...words("a a b b A B z 0 1 7 é É ß Σ ǆ İ 😀 𝒳 ٣ - _ . , : / # < & % [ ("), " ", " "],
  scalar: choices`
    yes ;; No ;; on ;; true ;; null ;; ~ ;; 0 ;; 1 ;; -7 ;; +3 ;; 010 ;; 0x1f ;; 0b11 ;; 0o17 ;; 1_000 ;; 1.10 ;; .5 ;; 1e3 ;; 1.5e+3 ;; 5.
    1:30 ;; 22:22.5 ;; 2024-02-29 ;; 2024-02-29 01:02:03.5 ;; 2024-02-29T01:02:03+01:00 ;; a: b ;; - x ;; a #b ;; 12abc ;; ٣ ;; 1 2 ;; f
  `,
  data: choices`@list ;; @map ;; @texts ;; @text ;; {'k': [prose, @float, @map]}`,
  fraction: optional(".5 .25"),
  unit: [...optional("K k M MB Gb GB T B bytes Kbytes x"), " MB"],
  casing: words("lower upper title capitalize swapcase casefold"),
  strip: words("strip lstrip rstrip"),
  justify: words("ljust rjust center"),
  predicate: words(
    "digit decimal numeric alpha alnum space lower upper title ascii printable identifier",
  ).map((name) => `is${name}`),
  kind: words(
    "defined none boolean true false integer float number string mapping sequence iterable escaped",
  ),
  definedness: words("defined undefined none string"),
  verdict: words("failed succeeded changed skipped reachable finished"),
  combination: words("union intersect difference symmetric_difference"),
  merge: words("replace keep append prepend append_rp prepend_rp"),
  field: words("uid admin name home.dir"),
  commentstyle: words("plain c cblock erlang xml"),
  hash: words("md5 sha1 sha256 sha512 sha3_256 blake2b"),
  crypt: words("sha256 sha512"),
  html: [
    ...words("<b> </b> <!--<i>--> &amp; &eacute; &#65; &lt ( ) . , a"),
    " ",
    " ",
    ...words("http://example.com/a_(b) www.example.org example.net:80 mailto:me\\x40example.com"),
  ],
};

const FORMATS = {
  percent: ["@flags2@width@places"],
  clipped: ["@width@places"],
  flags: [...words("- + 0 #"), " "],
  width: optional("1 6 12"),
  places: optional(".0 .1 .3 .17"),
  decimal: words("d i"),
  textual: words("s r"),
  integral: words("d d x X o"),
  fractional: words("f f e E g G"),
  align: optional("< > ^ *^ 😀>"),
  brace: ["@align@plus@alternate@zero@width@grouping"],
  plus: optional("+ -"),
  alternate: ["", ...optional("#")],
  zero: optional("0"),
  grouping: ["", ...optional(", _")],
};

const PLACES = {
  path: ["@segment5"],
  segment: words("/ / / a b.c .. . .d e.tar.gz"),
  drive: optional("C: C:\\\\ \\\\\\\\host\\\\share"),
  url: ["@scheme@user@host@port/@path@tail"],
  scheme: words("http:// HTTPS:// file:// // urn:"),
  user: optional("me\\x40 me:pw\\x40"),
  host: words("Example.com 192.0.2.1 [2001:db8::1]"),
  port: optional(":80 :08080"),
  tail: optional("?a=1 #top ?a#b"),
  address: words(
    "@four @four/@prefix @four/@prefix @six @six/@longprefix 192.0.2.9/255.255.255.248",
  ),
  four: words(
    "192.0.2.@small 10.@small.0.0 127.0.0.1 169.254.1.@small 224.0.0.1 192.88.99.@small 100.64.0.255",
  ),
  six: words("2001:DB8::@small fe80::1 ::1 ::ffff:192.0.2.1 fd00:0:0:1:: ff02::2"),
  prefix: words("8 16 24 26 30 31 32"),
  longprefix: words("32 64 120 127 128"),
  query: words(
    "address host net network subnet netmask hostmask broadcast prefix size size_usable version type int cidr " +
      "first_usable last_usable next_usable previous_usable range_usable peer revdns ipv4 ipv6 wrap public private " +
      "loopback link-local multicast unicast host/prefix ip/prefix ip_netmask network_netmask network_wildcard 10.0.0.0/8",
  ),
  addresstest: words(
    "ip ipv4 ipv6 ip_address ipv4_address ipv6_address ipv4_netmask loopback multicast private public",
  ),
};

const VERSIONS_AND_TIMES = {
  release: words("1 1.@digit 1.@digit.@small 1.0 2.0.0"),
  suffix: words("a1 b .rc2 -1 .post2 .dev3 +ubuntu.1 +7"),
  preview: optional("-rc.1 -rc.10 -alpha -1 +build"),
  stage: optional(".0 a1 b2"),
  stamp: [
    ...Array.from("aAbBcCdDeFgGHIjklmMpPrRSTuUVwWxXyYz%", (letter) => `%${letter}`),
    "%-d",
    "%_m",
    "%^a",
    " ",
  ],
  time: choices`
    ('20@digit@digit-0@month-1@digit 0@digit:1@digit:59' | to_datetime)
    ('@month/1@digit/@digit@digit 1:05 pm' | to_datetime('%m/%d/%y %I:%M %p'))
    ('2021-Jan-0@month.@digit@digit3' | to_datetime('%Y-%b-%d.%f'))
  `,
  month: words("1 2 3 7 9"),
};

const PATTERNS = {
  subject: ["@symbol9"],
  symbol: [...words("a a a b b c A 1 é 😀 - \\n"), " "],
  replacement: words("- x \\\\g<0> \\\\n 😀"),
  Pattern: words("@Piece@Piece2 @Piece@Piece2 @Piece@Piece|@Piece2"),
  pattern: words("@piece@piece3 (@piece@piece1)@repeat@piece1 (?:@piece|(@piece))@repeat@piece1"),
  Piece: words(
    "@piece @piece (@Pattern)@repeat (?:@Pattern)@repeat (?>@Pattern) (?=@Pattern) (?!@Pattern) (?i:@Pattern) " +
      "(@piece)?@piece1\\\\1 (@piece)?(?(1)@piece|@piece)",
  ),
  piece: words("@atom @atom@repeat @atom@repeat @anchor"),
  atom: words("a a b . . é 😀 [ab] [^a] [a-c1] [^\\\\W\\\\d] \\\\w \\\\W \\\\d \\\\s \\\\S"),
  anchor: words("^ $ \\\\b \\\\B \\\\A \\\\Z (?<=@atom) (?<!@atom@atom)"),
  repeat: optional("* + ? *? +? ?? {2} {1,2} {,2}? {2,}"),
};

const QUERIES = {
  Search: words("@Search|@step @search @search"),
  search: choices`
    [*].@key ;; [].@key[] ;; [?@test].@key ;; [?@test && !admin || @test].[name, uid] ;; [@index].@key ;; [@slice].{n: name, v: @key}
    [*].* ;; sort_by(\x40, &name)[].uid ;; max_by(\x40, &uid).name ;; map(&@key, \x40) ;; [*].keys[@index] ;; [*].home.*
  `,
  step: words(
    "[0] [] [::-1] length(\\x40) to_string(\\x40) type(\\x40) not_null(\\x40,´1.0´) to_array(\\x40)",
  ),
  key: words("name uid keys home.dir shell admin"),
  test: choices`uid @order ´@small´ ;; name == 'bo' ;; admin ;; shell ;; contains(keys, 'k1') ;; starts_with(name, 'A') ;; admin == ´1´ ;; name > 'b'`,
  rooted: choices`
    s.* ;; keys(s) ;; values(s.m) ;; s.a[1] ;; s.\"10\" ;; sum(u[].uid) ;; avg(s.a) ;; join(', ', u[].name) ;; merge(s, s.m) ;; *.z
    sort(u[].name) ;; reverse(s.a) ;; min(u[].uid) ;; [to_number('1.5'), ceil(´1.2´), floor(´-1.2´), abs(´-3´)] ;; ´foo´ ;; u[?uid].name | [0]
  `,
};

const TEMPLATES = {
  template: ["@header@Block@Block4@ending"],
  header: ["", "", "#jinja2: lstrip_blocks: True\n", "#jinja2: trim_blocks: False\n"],
  ending: ["", "\n", "\n\n"],
  open: ["{% ", "{% ", "{%- ", "{%+ ", "  {% "],
  close: [" %}", " %}\n", " %}\n", " -%}", " +%}", " %} \n"],
  block: [
    ...[
      "a",
      " ",
      "\n",
      "  b\n",
      "\t",
      "é😀 \n ",
      "{# note #}",
      " {#- note -#} ",
      "{# note #}\n",
      "}} %}",
    ],
    ...choices`
      {{ @any }} ;; {{- @int }} ;; {{ @text -}} ;; {{ x | default('-') }} ;; {{ loop.@counter | default('-') }}
      @open set x = @any@close ;; @open set x, y = @int, @text@close ;; @open print @any, @int@close
      @open raw %} {{ x }} @open endraw@close
    `,
  ],
  counter: words("index index0 revindex revindex0 first last length previtem nextitem depth"),
  body: ["@Block@Block2"],
  Block: choices`
    @block ;; @block ;; @block
    @open if @any@close@body@open endif@close
    @open if @flag@close@body@open elif @flag@close@body@open else@close@body@open endif@close
    @open for x in @ints[:4]@close@body@open endfor@close
    @open for x in @texts[:4] if x > 'a'@close@body{{ loop.cycle(1, 2) }}@open else@close@body@open endfor@close
    @open for x, y in @map.items()@close{{ loop.changed(y) }}@body@open endfor@close
    {% set ns = namespace(n=0) %}@open for x in numbers if ns.n < @digit@close{{ loop.@counter | d }}{% set ns.n = ns.n + x %}@open endfor@close{{ ns.n }}
    {% set seen = [] %}@open for x in @ints if x not in seen@close{{ seen.append(x) }}@open endfor@close{{ seen }}
    @open for x in [[1, [2]], 3] recursive@close{{ loop(x) if x is iterable else loop.depth }}@block@open endfor@close
    @open set x@close@body@open endset@close
    @open filter upper@close@body@open endfilter@close
    @open with x = @any@close@body@open endwith@close
    @open autoescape @flag@close{{ '<' }}@body@open endautoescape@close
    @open macro m(x, y=@int)@close@body{{ y }}{{ varargs }}@open endmacro@close{{ m(@any) }}{{ m(1, 2, 3) }}
    @open macro c()@close[{{ caller(@int) }}]@open endmacro@close@open call(x) c()@close@body@open endcall@close
  `,
};

export const FRAGMENTS: Record<string, string[]> = {
  ...VALUES,
  ...FORMATS,
  ...PLACES,
  ...VERSIONS_AND_TIMES,
  ...PATTERNS,
  ...QUERIES,
  ...TEMPLATES,
};
