# Says what a change to Kubernetes manifests costs, and whether its rollouts end. Extend it, and set:
#
#   STOWAGE_SOURCE        the URL of a clone of stowage, and STOWAGE_REF, its branch or tag
#   STOWAGE_BEFORE        the manifests before the change, a file or a folder
#   STOWAGE_AFTER         the manifests after it
#   STOWAGE_ARGUMENTS     further flags for "stowage diff", one to a line, as in --catalogue=ec2
#   STOWAGE_MAX_INCREASE  fail if the cost rises by more, as in 0.5 (an hour), 300/month or 10%
#   STOWAGE_NOTE_TOKEN    a token with the scope api, to comment on the merge request
.stowage-diff:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    STOWAGE_REF: main
  before_script:
    - |
      source=$(mktemp -d)
      git clone --quiet --depth 1 --branch "$STOWAGE_REF" -- "$STOWAGE_SOURCE" "$source"
      go install -C "$source" ./cmd/stowage
  script:
    - |
      arguments=(--before="$STOWAGE_BEFORE" --after="$STOWAGE_AFTER" ${STOWAGE_MAX_INCREASE:+--max-increase="$STOWAGE_MAX_INCREASE"})
      while read -r line; do
        if [[ $line ]]; then arguments+=("$line"); fi
      done <<<"${STOWAGE_ARGUMENTS:-}"

      status=0
      stowage diff "${arguments[@]}" -o markdown >stowage.md || status=$?
      cat stowage.md
      if [[ -s stowage.md && ${STOWAGE_NOTE_TOKEN:-} ]]; then
        # The token comes on standard input, since others can read a command line.
        curl --silent --show-error --fail --output /dev/null --header @- --data-urlencode body@stowage.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes" \
          <<<"PRIVATE-TOKEN: $STOWAGE_NOTE_TOKEN" || echo "stowage could not comment on the merge request"
      fi
      exit "$status"
  artifacts:
    when: always
    expose_as: stowage diff
    paths: [stowage.md]
