version: "2"
run:
  timeout: 30m
  build-tags: [bench, browser, emulated, live, release]
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - errorlint
    - forcetypeassert
    - funlen
    - gocritic
    - gosec
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    funlen: {lines: 70, statements: 50, ignore-comments: true}
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    rules:
      # Tests start programs and read files by names that they made themselves, and their tables are long.
      - path: (^test/|_test\.go$)
        linters: [gosec, funlen, forcetypeassert]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
