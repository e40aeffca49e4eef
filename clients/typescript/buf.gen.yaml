version: v2
clean: true
plugins:
  - local: clients/typescript/node_modules/.bin/protoc-gen-es
    out: clients/typescript/src/gen
    opt: [target=ts, import_extension=js]
