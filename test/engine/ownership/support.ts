/** A TaskBook's spec, in which `@/` is the folder that stands for the host. */
export function book(steps: string[], rest = "") {
  return `${rest}\nsteps: [${steps.join(", ")}]`.replaceAll("@/", "{{ root }}/");
}

export function file(name: string, content: string, more = "") {
  return `{file: {path: "@/${name}", content: ${JSON.stringify(content)}}, ${more}}`;
}

export function line(name: string, text: string, more = "", parameters = "") {
  return `{line: {path: "@/${name}", line: "${text}", ${parameters}}, ${more}}`;
}

/** A handler that adds a line to the file `log`. */
export function logging(name: string, text = name, more = "") {
  return `{name: ${name}, shell: "echo ${text} >> @/log", ${more}}`;
}

process.umask(0o022);
