version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, misspell, nolintlint, unconvert]
  settings:
    errcheck:
      exclude-functions:
        # A bufio.Writer keeps its first error for Flush, and a failed message has nowhere to go.
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    staticcheck:
      # ST1005: errors here are whole messages for people, with sentences in them.
      checks: [all, -ST1005]
  exclusions:
    rules:
      # Files that are written are closed explicitly; a deferred Close is of one that was read.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
