version: "2"
run:
  timeout: 15m
linters:
  default: standard
  disable:
    - govet # `make lint` runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    gocritic:
      enabled-checks:
        - initClause
    lll:
      line-length: 140
      tab-width: 4
    nakedret:
      max-func-lines: 5
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # A test that plays a long story checks each step of it.
      - path: _test\.go
        linters: [gocognit]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
