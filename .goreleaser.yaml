# Run through `make dist`, which gives the version and publishes nothing. release.yml uploads the files once it has tried them.
version: 2
project_name: janitor

snapshot:
  version_template: '{{ trimprefix (envOrDefault "VERSION" "v0.0.0") "v" }}'

before:
  hooks:
    - rm -rf bin/share
    - env CGO_ENABLED=0 go run ./packaging/dist bin/share
    - gzip -9nr bin/share/man

builds:
  - main: ./cmd/janitor
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ['-s -w -X github.com/janitor/janitor/internal/cli.version=v{{ .Version }}']
    mod_timestamp: '{{ .CommitTimestamp }}'

archives:
  - formats: [tar.gz]
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - {src: bin/share, dst: share}

nfpms:
  - formats: [deb, rpm]
    file_name_template: '{{ .PackageName }}_{{ .Version }}_{{ .Arch }}'
    maintainer: '{{ envOrDefault "MAINTAINER" "unknown" }}'
    homepage: &homepage https://github.com/janitor/janitor
    description: |-
      Removes what dead AI coding agents leave behind
      Finds their worktrees, processes, tmux sessions, branches and temp files,
      removes those that it can prove dead, and can undo that.
    section: devel
    priority: optional
    mtime: '{{ .CommitDate }}'
    suggests: [tmux]
    contents:
      - {src: bin/share/man/man1/*, dst: /usr/share/man/man1/}
      - {src: bin/share/bash-completion/completions/janitor, dst: /usr/share/bash-completion/completions/janitor}
      - {src: bin/share/fish/vendor_completions.d/janitor.fish, dst: /usr/share/fish/vendor_completions.d/janitor.fish}
      - {src: bin/share/zsh/vendor-completions/_janitor, dst: /usr/share/zsh/vendor-completions/_janitor, packager: deb}
      - {src: bin/share/zsh/vendor-completions/_janitor, dst: /usr/share/zsh/site-functions/_janitor, packager: rpm}
      - {src: packaging/systemd/*, dst: /usr/lib/systemd/user/}
      - {src: packaging/prometheus/alerts.yml, dst: /usr/share/janitor/alerts.yml}
      - {src: README.md, dst: /usr/share/doc/janitor/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/janitor/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/janitor/docs, type: tree}
    overrides:
      deb:
        dependencies: ['git (>= 1:2.31)']
      rpm:
        dependencies: ['git-core >= 2.31']

homebrew_casks:
  - homepage: *homepage
    description: Removes what dead AI coding agents leave behind
    # There is no tap yet, so the recipe is only written to dist/homebrew.
    skip_upload: true
    repository: {owner: janitor, name: homebrew-tap}
    url:
      template: https://github.com/janitor/janitor/releases/download/v{{ .Version }}/{{ .ArtifactName }}
    manpages: [share/man/man1/janitor.1.gz]
    completions:
      bash: share/bash-completion/completions/janitor
      zsh: share/zsh/vendor-completions/_janitor
      fish: share/fish/vendor_completions.d/janitor.fish
    caveats: janitor is not notarized, so macOS asks you to allow it in Privacy & Security the first time that it runs.

checksum:
  name_template: SHA256SUMS

release:
  github: {owner: janitor, name: janitor}

changelog:
  disable: true
