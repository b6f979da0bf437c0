name: Foreman verify
description: Proves that a pull request's tests fail without it, and would notice it being wrong. Needs no model and no key.

inputs:
  base:
    description: The commit that the change is measured from. By default, where it left the pull request's base.
    default: ""
  gate:
    description: The command that runs the change's tests. By default, the test files that it touches.
    default: ""
  keep:
    description: Whether the change adds no behaviour, so that its tests may pass without it.
    default: "false"
  may-amend:
    description: Globs of the existing tests that it may change, one a line. The summary lists those that it does.
    default: "**"
  working-directory:
    description: The folder of the checkout, or of one package in it.
    default: "."

runs:
  using: composite
  steps:
    # Apart from the checkout, as the action may be used in Foreman's own repository.
    - name: Build Foreman
      shell: bash
      run: |
        rm -rf "$RUNNER_TEMP/foreman"
        mkdir "$RUNNER_TEMP/foreman"
        tar -c -C "$GITHUB_ACTION_PATH" --exclude=./.git --exclude=./node_modules . | tar -x -C "$RUNNER_TEMP/foreman"
        cd "$RUNNER_TEMP/foreman"
        npm ci --no-audit --no-fund

    - name: Fetch the base
      if: inputs.base == ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        if [[ -z $GITHUB_BASE_REF ]]; then
          echo "::error::This event is no pull request. Name the change's start in the input base."
          exit 1
        fi
        base="refs/remotes/origin/$GITHUB_BASE_REF"
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          git fetch --no-tags --unshallow origin "+refs/heads/$GITHUB_BASE_REF:$base"
        elif ! git show-ref --quiet --verify "$base"; then
          git fetch --no-tags origin "+refs/heads/$GITHUB_BASE_REF:$base"
        fi

    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        GATE: ${{ inputs.gate }}
        KEEP: ${{ inputs.keep }}
        MAY_AMEND: ${{ inputs.may-amend }}
        FOREMAN_HOME: ${{ runner.temp }}/foreman-home
      run: |
        flags=(--yes --github-actions --base "${BASE:-refs/remotes/origin/$GITHUB_BASE_REF}")
        [[ -z $GATE ]] || flags+=(--gate "$GATE")
        [[ $KEEP != true ]] || flags+=(--keep)
        # GitHub's own machines are thrown away after the job, and the tests may need the job's services.
        [[ $RUNNER_ENVIRONMENT != github-hosted ]] || flags+=(--no-sandbox)
        package=$(git rev-parse --show-prefix)
        [[ -z $package ]] || flags+=(--package .)
        while IFS= read -r glob; do [[ -z $glob ]] || flags+=(--may-amend "$glob"); done <<<"$MAY_AMEND"
        foreman() { env -u BASE -u GATE -u KEEP -u MAY_AMEND node "$RUNNER_TEMP/foreman/dist/foreman.cjs" "$@"; }
        trap 'foreman daemon stop >/dev/null' EXIT
        foreman verify "${flags[@]}"
