# What the clients' make targets need from conda-forge. libprotobuf's protoc fixes the generated code.
channels: [conda-forge]
dependencies:
  - python=3.11
  - grpcio=1.71.0
  - protobuf=5.29.3
  - libprotobuf=5.29.3
  - python-kubernetes=35.0.0
  - types-protobuf=7.34.1.20260518
  - mypy=2.3.0
  - ruff=0.16.9
  - hatchling=1.32.4
  - python-build=1.6.1
  - pip=26.2.1
