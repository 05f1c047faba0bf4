// In the bundles, the generated RPC code gets these in place of protobuf's own, which decode and
// link every descriptor as it is imported. A command uses three files of the twenty.
import { createFileRegistry } from "@bufbuild/protobuf";

/** Stands for what `make` gives. Once a field has been read, it is an ordinary heir of that. */
function onFirstUse(make) {
  const get = (_, field, heir) => Object.setPrototypeOf(heir, make())[field];
  return Object.create(new Proxy({}, { get }));
}

/** `json` gives the FileDescriptorProto, which the build has decoded. */
export function fileDesc(json, imports = []) {
  return onFirstUse(() => {
    const dependency = imports.map(({ proto }) => proto.name);
    const proto = { ...JSON.parse(json()), dependency };
    const imported = (name) => Object.getPrototypeOf(imports[dependency.indexOf(name)]);
    return createFileRegistry(proto, imported).getFile(proto.name);
  });
}

export function serviceDesc(file, index) {
  return onFirstUse(() => file.services[index]);
}

export function messageDesc(file, index, ...inner) {
  return onFirstUse(() => inner.reduce((it, at) => it.nestedMessages[at], file.messages[index]));
}

export function enumDesc(file, ...path) {
  const index = path.pop();
  return onFirstUse(
    () => (path.length > 0 ? messageDesc(file, ...path).nestedEnums : file.enums)[index],
  );
}
