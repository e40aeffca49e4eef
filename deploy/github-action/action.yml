name: stowage diff
description: Say what a change to Kubernetes manifests costs, and whether its rollouts end.

inputs:
  before:
    description: The manifests before the change, a file or a folder.
    required: true
  after:
    description: The manifests after it.
    required: true
  arguments:
    description: Further flags for "stowage diff", one to a line, as in --catalogue=ec2 or --filename=nodepools.yaml.
    default: ""
  max-increase:
    description: Fail if the cost rises by more, as in 0.5 (an hour), 300/month or 10%.
    default: ""
  token:
    description: A token that may comment on the pull request. With none, the answer is only in the job's summary.
    default: ${{ github.token }}

outputs:
  status:
    description: 0, or 3 if a pod loses its place or a rollout sticks, or 4 if the cost rises by too much.
    value: ${{ steps.diff.outputs.status }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/../../go.mod
        cache: false
    - name: Build stowage
      shell: bash
      run: |
        go build -C "$GITHUB_ACTION_PATH/../.." -o "$RUNNER_TEMP/stowage" ./cmd/stowage
    # Inputs travel in the environment, so that the shell never reads one as a command.
    - id: diff
      name: Compare
      shell: bash
      env:
        BEFORE: ${{ inputs.before }}
        AFTER: ${{ inputs.after }}
        ARGUMENTS: ${{ inputs.arguments }}
        MAX_INCREASE: ${{ inputs.max-increase }}
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      run: |
        arguments=(--before="$BEFORE" --after="$AFTER" ${MAX_INCREASE:+--max-increase="$MAX_INCREASE"})
        while read -r line; do
          if [[ $line ]]; then arguments+=("$line"); fi
        done <<<"$ARGUMENTS"

        # Warnings quote the manifests, and the runner must not take that for its own commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        report=$RUNNER_TEMP/stowage.md status=0
        "$RUNNER_TEMP/stowage" diff "${arguments[@]}" -o markdown 2>&1 >"$report" || status=$?
        echo "::$resume::"

        echo "status=$status" >>"$GITHUB_OUTPUT"
        cat "$report" >>"$GITHUB_STEP_SUMMARY"
        if [[ -s $report && $GH_TOKEN && $PULL_REQUEST ]]; then
          gh pr comment "$PULL_REQUEST" --body-file "$report" ||
            echo "::warning::stowage could not comment: the token needs pull-requests: write, which a fork's lacks"
        fi
        exit "$status"
