version: v2
plugins:
  - protoc_builtin: python
    out: clients/python/src
  - protoc_builtin: pyi
    out: clients/python/src
