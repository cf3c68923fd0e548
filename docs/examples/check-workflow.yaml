name: Check manifests
on:
  pull_request:
  # If odhsim has to be built, the run on the default branch fills the cache that every pull request reads.
  push:
    branches: [main]
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
    # Pin a release or a commit. A branch is built again whenever it moves.
    - id: odhsim
      uses: odhsim/odhsim@main
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: odhsim-report
        path: ${{ steps.odhsim.outputs.reports }}
    # Leave this step out if the repository has no code scanning.
    - if: ${{ !cancelled() }}
      uses: github/codeql-action/upload-sarif@v3
      with:
        sarif_file: ${{ steps.odhsim.outputs.reports }}/odhsim.sarif
