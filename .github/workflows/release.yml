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
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - run: make test
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - name: Try the Debian package
        run: |
          dpkg-deb --extract dist/janitor_*_amd64.deb "$RUNNER_TEMP/deb"
          packaging/smoke.sh "$RUNNER_TEMP/deb/usr/bin/janitor"
          packaging/demo/demo.sh "$RUNNER_TEMP/deb/usr/bin/janitor"
      - name: Attach the archives, packages, checksums and Homebrew recipe
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/*.tar.gz dist/*.deb dist/*.rpm dist/SHA256SUMS dist/homebrew/Casks/janitor.rb --clobber
