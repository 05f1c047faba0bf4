// One workload in each tool's language. Per 100 resources: 10 folders, 60 templated files of 1 KB,
// 20 line edits, 5 links, and 5 commands that are guarded by the file they create.

const BACKENDS = Array.from({ length: 14 }, (_, index) => `backend-${index + 10}.example.invalid`);

export function workloadOf(resources: number) {
  const each = <Item>(share: number, make: (index: number) => Item) =>
    Array.from({ length: (resources * share) / 100 }, (_, index) => make(index));
  const folders = each(10, (index) => `d${index}`);
  const within = (index: number, name: string) => `${folders[index % folders.length]}/${name}`;
  const files = each(60, (index) => ({
    path: within(index, `f${index}.conf`),
    service: `svc${index}`,
    port: 8000 + index,
  }));
  return {
    backends: BACKENDS,
    folders,
    files,
    lines: each(20, (index) => ({
      path: within(index, "lines.conf"),
      key: `key${index}`,
      line: `key${index} = value${index}`,
    })),
    links: each(5, (index) => ({
      path: within(index, `link${index}`),
      target: files[index]!.path,
    })),
    stamps: each(5, (index) => within(index, `done${index}`)),
  };
}

export type Workload = ReturnType<typeof workloadOf>;

export const JINJA_TEMPLATE = `# managed file for {{ service }} on {{ host }}
[service]
name = {{ service }}
port = {{ port }}
tier = {{ tier }}
[upstreams]
{% for backend in backends %}server {{ backend }}:{{ port }} weight=1 max_fails=3 timeout=30s
{% endfor %}# end
`;

/** Each host converges under `base/HOST`. */
export function forTend(workload: Workload, name: string, base: string) {
  const at = (path: string) => `{{ root }}/${path}`;
  const steps = [
    ...workload.folders.map((path) => ({ directory: { path: at(path), mode: "0755" } })),
    ...workload.files.map(({ path, service, port }) => ({
      file: { path: at(path), template: "service.j2", mode: "0644" },
      vars: { service, port },
    })),
    ...workload.lines.map(({ path, key, line }) => ({
      line: { path: at(path), match: `^${key} =`, line, create: true, mode: "0644" },
    })),
    ...workload.links.map(({ path, target }) => ({ link: { path: at(path), target: at(target) } })),
    ...workload.stamps.map((path) => ({
      command: { argv: ["/usr/bin/touch", at(path)], creates: at(path) },
    })),
  ];
  const vars = {
    host: "{{ node.name }}",
    root: `${base}/{{ host }}`,
    tier: "production",
    backends: workload.backends,
  };
  const stepLines = steps.flatMap((step) =>
    Object.entries(step).map(
      ([key, value], index) => `    ${index === 0 ? "-" : " "} ${key}: ${JSON.stringify(value)}`,
    ),
  );
  return {
    "templates/service.j2": JINJA_TEMPLATE,
    "site.yaml": `apiVersion: v1alpha
kind: TaskBook
metadata: {name: ${name}}
spec:
  target: {all: true}
  vars: ${JSON.stringify(vars)}
  steps:
${stepLines.join("\n")}
`,
  };
}

/** The host's name comes from the environment variable HOST_NAME. */
export function forCfengine(workload: Workload, base: string) {
  const at = (path: string) => `"$(site.root)/${path}"`;
  const made = (mode: string) => `create => "true", perms => with_mode("${mode}")`;
  const files = workload.files.map(({ path, service, port }) => {
    const data = {
      service,
      port: `${port}`,
      host: "$(site.host)",
      tier: "production",
      backends: workload.backends,
    };
    return `${at(path)} ${made("644")}, edit_defaults => keep_no_copy, template_method => "mustache",
      edit_template => "$(this.promise_dirname)/service.mustache", template_data => parsejson('${JSON.stringify(data)}');`;
  });
  const promises = [
    ...workload.folders.map((path) => `${at(`${path}/.`)} ${made("755")};`),
    ...files,
    ...workload.lines.map(
      ({ path, key, line }) =>
        `${at(path)} ${made("644")}, edit_defaults => keep_no_copy, edit_line => setting("${key}", "${line}");`,
    ),
    ...workload.links.map(
      ({ path, target }) => `${at(path)} link_from => pointing_at(${at(target)});`,
    ),
  ];
  const commands = workload.stamps.map(
    (path) =>
      `"/usr/bin/touch $(site.root)/${path}" contain => plain_umask, unless => fileexists(${at(path)});`,
  );
  return {
    "service.mustache": JINJA_TEMPLATE.replace("{% for backend in backends %}", "{{#backends}}")
      .replace("{% endfor %}", "{{/backends}}")
      .replace("{{ backend }}", "{{.}}")
      .replace(/\{\{ (\w+) \}\}/g, "{{$1}}"),
    "promises.cf": `body common control { bundlesequence => { "converge" }; }
body perms with_mode(bits) { mode => "$(bits)"; rxdirs => "false"; }
body edit_defaults keep_no_copy { edit_backup => "false"; }
body link_from pointing_at(target) { source => "$(target)"; link_type => "symlink"; }
body contain plain_umask { umask => "022"; }
body replace_with whole(text) { replace_value => "$(text)"; occurrences => "all"; }
bundle common site {
  vars:
    "host" string => getenv("HOST_NAME", "64");
    "root" string => "${base}/$(host)";
}
bundle edit_line setting(key, line) {
  replace_patterns: "^(?!$(line)$)$(key) =.*$" replace_with => whole("$(line)");
  insert_lines: "$(line)";
}
bundle agent converge {
  files:
    ${promises.join("\n    ")}
  commands:
    ${commands.join("\n    ")}
}
`,
  };
}
