name: release

on:
  push:
    tags: ['v[0-9]*']

permissions:
  contents: write

jobs:
  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
          cache: false
      - run: make test
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - run: packaging/smoke.sh dist/janitor-linux-amd64
      - name: Attach the binaries and packages
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum janitor* >SHA256SUMS)
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
