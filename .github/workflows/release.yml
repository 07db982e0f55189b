# Publishes the packages of a version tag. packaging/README.md says what it needs.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: test "v$(cargo pkgid lnk-code-cli | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - run: scripts/package dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist

  # Three of the four binaries are cross-compiled, so each is run on its own system first.
  try:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: python3 -m venv venv && venv/bin/pip install --no-index --find-links wheels lnk-link-code
      - name: Run a command in the sandbox
        run: mkdir project && cd project && ../venv/bin/lnk-link-code sandbox run -- /bin/ls

  publish:
    needs: try
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - name: Publish to npm, the binaries before the launcher that needs them
        run: |
          for package in ./npm/lnk-link-code-{linux,darwin}-*.tgz "./npm/lnk-link-code-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "$package"
          done
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes archives/*
        env:
          GH_TOKEN: ${{ github.token }}
