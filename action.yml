name: odhsim check
description: Say what an Open Data Hub or OpenShift AI cluster would do with a repository's manifests
branding: {icon: check-circle, color: red}

inputs:
  paths:
    description: Files and folders to check, one on each line
    default: .
  flags:
    description: More flags for odhsim check, with spaces between them, such as --strict --release 3.4
    default: ""

outputs:
  reports:
    description: The folder that holds report.html, result.json and odhsim.sarif
    value: ${{ steps.install.outputs.reports }}

runs:
  using: composite
  steps:
  - id: install
    name: Download odhsim, if this version is a release
    shell: bash
    env:
      VERSION: ${{ github.action_ref }}
    run: |
      echo "reports=$RUNNER_TEMP/odhsim-report" >> "$GITHUB_OUTPUT"
      status=0
      "$GITHUB_ACTION_PATH/action/download" "$VERSION" "$RUNNER_TEMP/odhsim-bin" || status=$?
      if [ "$status" != 3 ]; then
        exit "$status"
      fi
      # The key follows the source, so a branch that has moved is built again.
      cd "$GITHUB_ACTION_PATH"
      digest=$(find go.mod go.sum cmd features fixtures internal -type f -exec shasum -a 256 {} + | LC_ALL=C sort | shasum -a 256)
      echo "key=odhsim-$RUNNER_OS-$RUNNER_ARCH-${digest%% *}" >> "$GITHUB_OUTPUT"
      echo "go=$(sed -n 's/^go //p' go.mod)" >> "$GITHUB_OUTPUT"

  # A pull request can read what the default branch has saved, but not what another pull request has.
  - id: cache
    if: steps.install.outputs.key != ''
    uses: actions/cache/restore@v4
    with:
      path: ${{ runner.temp }}/odhsim-bin
      key: ${{ steps.install.outputs.key }}
  - if: steps.install.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
    uses: actions/setup-go@v5
    with:
      go-version: ${{ steps.install.outputs.go }}
      cache: false
  - name: Build odhsim
    if: steps.install.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
    shell: bash
    run: go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -ldflags='-s -w' -o "$RUNNER_TEMP/odhsim-bin/odhsim" ./cmd/odhsim
  # It is saved before the check, since a job that fails saves nothing at its end.
  - if: steps.install.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
    uses: actions/cache/save@v4
    with:
      path: ${{ runner.temp }}/odhsim-bin
      key: ${{ steps.install.outputs.key }}

  - name: Check
    shell: bash
    env:
      PATHS: ${{ inputs.paths }}
      FLAGS: ${{ inputs.flags }}
      REPORTS: ${{ steps.install.outputs.reports }}
    run: PATH="$RUNNER_TEMP/odhsim-bin:$PATH" "$GITHUB_ACTION_PATH/action/check"
