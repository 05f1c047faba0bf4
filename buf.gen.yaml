version: v2
clean: true
inputs:
  - directory: apis/proto
plugins:
  - local: [node, node_modules/@bufbuild/protoc-gen-es/bin/protoc-gen-es]
    out: apis/generated
    opt: [target=ts, import_extension=ts, erasable_syntax=true]
