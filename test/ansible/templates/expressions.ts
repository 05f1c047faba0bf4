// A typed grammar of expressions. `@int` stands for an expression of that type, or for a fragment.

/** Choices, one a line or with ` ;; ` between them. */
export function choices({ raw }: TemplateStringsArray) {
  return raw
    .join("")
    .replaceAll("´", "`")
    .trim()
    .split(/\s*\n\s*| ;; /);
}

export const VARS = `{
  "port": 8080, "big": 123456789012345678901234567890, "ratio": 0.75, "whole": 2.0, "on": true,
  "nothing": null, "name": "web-01.Example.com", "wide": "é😀b 𝒳ß", "blank": "",
  "prose": "The well-known quick brown fox -- jumps over\\tthe lazy dog's back.\\n\\n  Second line: (www.example.com), me@example.org\\n",
  "numbers": [3, 1, 2, 1], "words": ["b", "A", "a", "é", "10", "9"], "empty": [],
  "settings": {"z": 1, "10": "ten", "a": [1, 2.0], "m": {"x": null, "k": "yes"}},
  "users": [
    {"name": "bo", "uid": 1001, "admin": true, "keys": ["k1", "k2"], "home": {"dir": "/b"}},
    {"name": "Al", "uid": 0, "admin": false, "keys": [], "home": {"dir": "/a"}},
    {"name": "cy", "uid": 1001, "admin": true, "keys": ["k3"], "home": {"dir": "/c"}, "shell": "sh"}
  ]
}`;

export const LEAVES: Record<string, string[]> = {
  int: choices`@small ;; @small ;; (-@small) ;; port ;; big ;; 9007199254740993 ;; 0x1F ;; 1_000 ;; (-big) ;; 1@digit9`,
  float: choices`@digit.@digit@digit3 ;; ratio ;; whole ;; 0.5 ;; 2.675 ;; 1e16 ;; 1.5e-7 ;; (-@digit.5) ;; 1@digit5.1@digit9 ;; @digit.1e@small ;; (-0.0)`,
  text: choices`'@letter8' ;; "@letter4" ;; '@letter2' ;; name ;; wide ;; blank ;; prose ;; '@scalar' ;; "it's" ;; 'a\nb\tc\\d'`,
  flag: choices`true ;; False ;; on`,
  ints: choices`numbers ;; empty ;; [@int, @int] ;; [@small, @small, @small,]`,
  texts: choices`words ;; [@text, @text, @text] ;; [@text] ;; []`,
  list: choices`users ;; [@any, @any] ;; [@ints, [none, @texts]] ;; [@map, @map] ;; [none, nothing, @text]`,
  map: choices`settings ;; users[0] ;; {} ;; {@text: @any, 'a': @any} ;; {'m': {'k': @int}, 'a': @ints}`,
};

export const EXPRESSIONS: Record<string, string[]> = {
  int: choices`
    @int + @int ;; @int - @int ;; @int * @int ;; @int // @int ;; @int % @int ;; (@int + port) ** @digit ;; -@int
    @small @sign @small @sign @small @sign @small ;; -@digit ** 2 ** @digit ;; @flag + @int ;; @int | abs
    @text | length ;; @list | count ;; @map | length ;; @text | wordcount ;; @int | round(-@digit)
    @text | int ;; @float | int ;; '@scalar' | int(@small) ;; '@scalar' | int(base=@base) ;; @flag | int
    @ints | sum ;; @ints | sum(start=@int) ;; users | sum(attribute='uid') ;; (@ints + [0]) | max ;; (@ints + [5]) | min
    @text.find('@letter1') ;; @text.rfind('@letter1', @index) ;; @text.count('@letter1', @index, @index)
    @text.find('@letter1', @index, @index) ;; (@text ~ 'a').index('a') ;; (@text ~ 'a').rindex('a')
    @ints.count(1) ;; (@ints + [1]).index(1, @index) ;; @int.bit_length() ;; @int.bit_count() ;; numbers[@index] | d(7)
    port | random(seed=@text) ;; 99 | random(@small, 1 + @digit, seed=@int) ;; numbers | random(seed=@int)
    '@digit@digit2@fraction@unit' | human_to_bytes ;; '@small' | human_to_bytes('k', @flag) ;; @int if @any else @int
    (@time - @time).days ;; (@time - @time).seconds ;; @time.weekday() ;; @time.year
  `,
  float: choices`
    @float + @float ;; @float - @int ;; @float * @float ;; @int / @int ;; @float / @float ;; @float // @float
    @float % @float ;; @int // @float ;; (@float | abs) ** (@digit.@digit - 4) ;; (port + @int) ** -@digit ;; 10 ** -@small
    @float | abs ;; @float | round ;; @float | round(@index) ;; @float | round(@index, 'ceil') ;; @int | round(@index, 'floor')
    @text | float ;; '@scalar' | float(1.5) ;; @int | float ;; @float | abs | log ;; @int | abs | log(@base) ;; @float | abs | log(10)
    @float | pow(@index) ;; @int | abs | root ;; @float | abs | root(@small) ;; [@float, @float, @int] | sum
    (@time - @time).total_seconds() ;; @time.timestamp()
  `,
  text: choices`
    @any ~ @any ;; @text + @text ;; @text * @index ;; @text[@slice] ;; @text[@index] | d('none') ;; @any | string
    @text | lower ;; @text | upper ;; @text | title ;; @text | capitalize ;; @text | trim ;; @text | trim('@letter3')
    @text | center(@small) ;; @text | indent ;; @text | indent(@digit, @flag, @flag) ;; @text | indent('> ', blank=true)
    @text | replace('@letter1', @text) ;; @text | replace('@letter1', '-', @index) ;; @text | reverse ;; @text | quote
    @text | truncate(3 + @small, @flag, leeway=@digit) ;; @text | comment ;; @text | comment('@commentstyle', prefix_count=@digit)
    @text | wordwrap(1 + @small) ;; prose | wordwrap(1 + @small, @flag, '|', @flag) ;; @any | pprint ;; [prose * 2, @any, {'k': users}] | pprint
    (prose * @digit ~ @text) | pprint ;; @text | e ;; @text | e | e ;; @text | safe | forceescape ;; @text | safe + @text
    @text + @any | tojson ;; '@html6' | striptags ;; @map | xmlattr ;; '@html5' | urlize ;; prose | urlize(@small, @flag, '_blank', 'me')
    @texts | join ;; @list | join(@text) ;; users | join(',', attribute='home.dir') ;; @text.join(@texts) ;; @texts | first | d('')
    @text.@casing() ;; @text.@casing() ;; @text.@strip() ;; @text.@strip('@letter3') ;; @text.@justify(@small, '@letter') ;; @text.zfill(@small)
    @text.replace('@letter1', @text, @index) ;; @text.removeprefix('@letter1') ;; @text.removesuffix('@letter1') ;; @text.expandtabs(@digit)
    @text.translate(''.maketrans('ab', 'x😀', '@letter2'))
    '%@percent@integral' % @int ;; '%@percent@fractional' % @float ;; '%@clipped@textual|%r|%a' % (@any, @any, @text) ;; '%(a)s%%' % {'a': @any}
    '%s-%@percent@decimal' | format(@any, @float) ;; '{}|{!r}'.format(@any, @any) ;; '{1}{0[0]}{k}'.format([@any], @any, k=@any)
    '{:@brace@integral}'.format(@int) ;; '{:@brace@places@fractional}'.format(@float) ;; '{:@brace@places}'.format(@float)
    '{:@align@small@places}'.format(@text) ;; '{:@brace.1%}'.format(@float) ;; '{z:{a[0]}}'.format_map(settings)
    @any | to_json ;; @any | to_nice_json ;; @any | to_json(indent=@digit, sort_keys=@flag, ensure_ascii=@flag) ;; @any | tojson
    @data | to_yaml ;; @data | to_nice_yaml ;; @data | to_nice_yaml(indent=@digit, width=@small, sort_keys=@flag)
    @text | b64encode ;; @text | b64encode | b64decode ;; @text | hash('@hash') ;; @text | checksum ;; @text | md5 ;; @text | to_uuid
    @text | urlencode ;; @map | urlencode ;; @text | urlencode | urldecode ;; '@url' | urlsplit('hostname') ~ '' ;; @text | regex_escape
    '@path' | basename ;; '@path' | dirname ;; ['@path', '@path'] | path_join ;; '/@path' | relpath('/@path') ;; '@drive@path' | win_dirname
    '@drive@path' | win_basename ;; @int | filesizeformat(@flag) ;; @int | human_readable ;; @float | human_readable(@flag, 'K')
    @any | type_debug ;; @any | ternary(@text, @text) ;; nope.a[0] | default(@text) ;; @text | default(@text, true) ;; @text or @text
    '@subject' | regex_replace('@Pattern', '@replacement3') ;; @text | regex_replace('@Pattern', '-', ignorecase=@flag, multiline=@flag)
    '@stamp4' | strftime(1@digit9) ;; '@stamp4' | strftime(1@digit9, utc=true) ;; @time.strftime('@stamp4') ;; @time.isoformat()
    (@time - @time) | string ;; (@time + (@time - @time) * @index) | string ;; [@time, @time - @time] | string ;; {'a': @time} | to_json
    [@time] | to_yaml ;; @text | password_hash('@crypt', 'a@digit7', rounds=1000 + @small) ;; @text | password_hash('md5', 'a@digit7')
    '@address' | ipaddr('@query') ~ '' ;; '@address' | ipaddr(@index) ~ '' ;; '@address' | ipwrap ;; '@address' | ipmath(@index)
    '@address' | nthhost(@index) ~ '' ;; '@address' | ipsubnet(@prefix) ~ '' ;; '@address' | ipsubnet(@prefix, @index) ~ ''
    '@address' | ipsubnet ~ '' ;; '@address' | next_nth_usable(@small) ~ '' ;; '@address' | previous_nth_usable(@small) ~ ''
  `,
  flag: choices`
    @any == @any ;; @any != @any ;; @int @order @float ;; @text @order @text ;; @ints @order @ints ;; @int @order @int @order @int
    not @any ;; @flag and @flag or not @flag ;; @text in @text ;; @any not in @list ;; @text in @map ;; @int in @ints
    @any is @kind ;; @any is not @kind ;; nope is @definedness ;; settings.m.q is @definedness ;; @int is odd ;; @int is even
    @int is divisibleby(@small) ;; @int is ge @small ;; @text is lower ;; @text is upper ;; @any is truthy ;; '@scalar' is falsy(convert_bool=true)
    @any | bool ;; '@scalar' | bool ;; @list is any ;; @list is all ;; @ints is subset(@ints) ;; @texts is superset(@texts) ;; @texts is contains(@text)
    @text.@predicate() ;; '@letter2'.@predicate() ;; @text.startswith('@letter1', @index) ;; @text.endswith(('@letter1', 'b'), 0, @index) ;; @float.is_integer()
    '@subject' is match('@Pattern') ;; '@subject' is search('@Pattern', ignorecase=@flag) ;; '@subject' is regex('@Pattern', match_type='fullmatch')
    '@release' is version('@release', '@order') ;; '@release@suffix2' is version('@release@suffix2', '@order', version_type='pep440')
    '1.@digit.0@preview' is version('1.1.0@preview', '@order', version_type='semver') ;; '1.@digit@stage' is version('1.1@stage', '@order', strict=true)
    '@address' is ansible.utils.@addresstest ;; '@address' is ansible.utils.in_network('@address') ;; '@url' is url ;; '@url' is uri(['http'])
    '@address' | network_in_network('@address') ;; @time @order @time ;; {'failed': @flag, 'changed': @flag} is @verdict
  `,
  ints: choices`
    @ints + @ints ;; @ints * @index ;; @ints[@slice] ;; range(@small) | list ;; range(@index, @small, @index) | list ;; @ints | sort(@flag)
    @ints | unique ;; @ints | reverse ;; @ints | select('odd') ;; @ints | reject('gt', @int) ;; @ints | select ;; @ints | map('abs')
    @ints | @combination(@ints) ;; @texts | map('length') ;; @ints | shuffle(seed=1 + @small) ;; users | map(attribute='uid') ;; @ints.copy()
  `,
  texts: choices`
    @text | list ;; @text.split() ;; @text.split('@letter', @index) ;; @text.rsplit(none, @digit) ;; @text.split(none, @digit) ;; @text.rsplit('@letter', @index)
    @text | split('@letter') ;; @text.splitlines(@flag) ;; @text.partition('@letter') | list ;; @text.rpartition('@letter') | list
    @texts | sort ;; @texts | sort(@flag, @flag) ;; @texts | unique(@flag) ;; @texts | @combination(@texts) ;; @texts | map('upper')
    @texts | select('match', '@Pattern') ;; @texts | map('regex_replace', '^(.)', '<\\1>') ;; @map.keys() | list ;; @map | sort ;; [@texts | max | d('')]
    users | selectattr('admin') | map(attribute='name') ;; users | map(attribute='shell', default=@text) ;; '@path' | splitext | list
    ['@address', '@address', 'db'] | ipaddr('@query') | map('string') ;; ['@address', '@address'] | ipv4 ;; ['@address', '@address'] | ipv6
    ['@address', '@address', '192.0.2.@digit', '192.0.2.@digit'] | cidr_merge
    '@drive@path' | win_splitdrive | list ;; query('sequence', 'start=@small end=@small stride=1@digit1 format=w%02d') ;; q('sequence', '@small')
  `,
  list: choices`
    @list + @list ;; @list[@slice] ;; @list | flatten ;; @list | flatten(@digit, @flag) ;; @ints | batch(1 + @digit, @any) ;; @texts | slice(1 + @digit, 'x')
    @ints | zip(@texts) ;; @ints | zip_longest(@texts, fillvalue=@any) ;; @ints[:4] | product(@texts[:4]) ;; @ints[:4] | permutations(@digit) ;; @texts[:6] | combinations(@digit)
    @map | dict2items ;; @map | dictsort ;; @map | items | list ;; @map.items() | list ;; @map.values() | list ;; [(@any,), (@any, @any)]
    users | sort(attribute='uid,name', reverse=@flag) ;; users | groupby('@field') ;; users | rejectattr('@field', 'eq', @any) ;; users | unique(attribute='@field')
    users | subelements('keys') ;; [0, 2] | map('extract', users, ['home', 'dir']) ;; @list | select('@kind') ;; [@any | to_json | from_json]
    [@data | to_yaml | from_yaml] ;; ['- @scalar\n- {k: "@scalar", l: [a, 1]}\n- &a {x: 1}\n- {y: 2, <<: *a, z: }' | from_yaml] ;; '@scalar\n---\n@scalar' | from_yaml_all
    '@subject' | regex_findall('@Pattern') ;; ['@subject' | regex_search('(@Pattern)', '\\1')] ;; ['@subject' | regex_search('@Pattern')]
    [users | json_query("@Search")] ;; [{'u': users, 's': settings} | json_query("@rooted")]
    query('items', @list, @any) ;; query('nested', @ints[:4], @list[:4]) ;; query('together', @list, @ints) ;; query('indexed_items', @list)
    query('dict', @map) ;; [lookup('list', @any, @any)] ;; [lookup('items', @list)] ;; query('subelements', users, 'keys')
  `,
  map: choices`
    @map | combine(@map) ;; @map | combine(@map, @map, recursive=@flag, list_merge='@merge') ;; [@map, @map] | combine ;; @map | dict2items | items2dict
    dict(@map, k=@any) ;; dict(@texts | zip(@ints)) ;; @texts | zip(@list) | community.general.dict ;; users | rekey_on_member('name')
    '@url' | urlsplit ;; @map.copy() ;; {}.fromkeys(@texts, @int) ;; {'k': @map.get('a', @any)} ;; users | max(attribute='uid')
  `,
};
