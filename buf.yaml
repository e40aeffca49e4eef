version: v2
modules:
  - path: api
lint:
  use: [STANDARD, COMMENTS]
  # Replies are named for what they are (Plan, Consolidation): they are also the files that people save.
  except: [RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
