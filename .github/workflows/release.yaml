# Builds the archives for a version's tag, tries each on a machine of its own kind, and publishes them with their checksums.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

env:
  VERSION: ${{ github.ref_name }}

defaults:
  run:
    shell: bash

jobs:
  tags:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v4
      with: {fetch-depth: 0, persist-credentials: false}
    - name: Check that sim/client has its tag on the same commit
      run: |
        if [ "$(git rev-parse --quiet --verify "refs/tags/sim/client/$VERSION^{commit}")" != "$(git rev-parse HEAD)" ]; then
          echo "::error::Push the tag sim/client/$VERSION for this commit, and run this workflow again."
          exit 1
        fi

  build:
    needs: tags
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      matrix:
        platform: [linux-amd64, linux-arm64, darwin-amd64, darwin-arm64]
    steps:
    - uses: actions/checkout@v4
      with: {persist-credentials: false}
    # The newest patch of Go, and no cache: nothing that another workflow has written goes into a release.
    - uses: actions/setup-go@v5
      with: {go-version: "1.26", check-latest: true, cache: false}
    - name: Build
      env:
        PLATFORM: ${{ matrix.platform }}
      run: make dist PLATFORMS="$PLATFORM" VERSION="$VERSION"
    - uses: actions/upload-artifact@v4
      with:
        name: ${{ matrix.platform }}
        path: dist/*.tar.gz
        if-no-files-found: error

  try:
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
        - {platform: linux-amd64, runner: ubuntu-24.04}
        - {platform: linux-arm64, runner: ubuntu-24.04-arm}
        - {platform: darwin-amd64, runner: macos-15-intel}
        - {platform: darwin-arm64, runner: macos-15}
    steps:
    - uses: actions/download-artifact@v4
      with:
        name: ${{ matrix.platform }}
    - name: Use it as a new user would
      run: |
        tar -xzf odhsim-*.tar.gz
        [ "$(./odhsim --version)" = "odhsim $VERSION" ]
        ./odhsim up --detach --fleet nvidia
        ./odhsim fault lose-gpu h100
        ./odhsim status
        ./odhsim down

  publish:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/download-artifact@v4
      with: {merge-multiple: true}
    - name: Publish
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
      run: |
        sha256sum odhsim-*.tar.gz > SHA256SUMS
        prerelease=false
        if [[ "$VERSION" == *-* ]]; then
          prerelease=true
        fi
        source="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$VERSION"
        gh release create "$VERSION" odhsim-*.tar.gz SHA256SUMS --verify-tag --prerelease="$prerelease" --title "odhsim $VERSION" \
          --notes "See [how to install it]($source/docs/install.md), and [what has changed]($source/CHANGELOG.md)."
