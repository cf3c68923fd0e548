# GitHub Actions: the suite in three shards, on an operator that an earlier step of yours has built.
name: Conformance
on: pull_request
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/setup-go@v5
      with: {go-version: stable, cache: false}
    - run: GOBIN="$PWD" go install github.com/odhsim/odhsim/cmd/odhsim@latest
    - uses: actions/upload-artifact@v4
      with: {name: odhsim, path: odhsim}
  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: {index: [0, 1, 2]}
    steps:
    - uses: actions/checkout@v4
    - uses: actions/download-artifact@v4
      with: {name: odhsim}
    - run: chmod +x odhsim && ./odhsim run --target my-operator.yaml --shard ${{ matrix.index }}/3
    - if: always()
      uses: actions/upload-artifact@v4
      with: {name: "shard-${{ matrix.index }}", path: odhsim-report}
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
    - uses: actions/download-artifact@v4
    - run: chmod +x odhsim/odhsim && odhsim/odhsim report merge shard-*
    - if: always()
      run: cat odhsim-report/summary.md >> "$GITHUB_STEP_SUMMARY"
