version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: api
    opt: paths=source_relative
