version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: server/internal/expander/expanderpb
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: server/internal/expander/expanderpb
    opt: paths=source_relative
