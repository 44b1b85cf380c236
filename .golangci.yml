version: "2"

run:
  tests: true
  timeout: 10m

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/decant-db/decant]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    gocognit:
      min-complexity: 30
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - (*github.com/decant-db/decant/pool/bytepool.Buffer).Write # never fails
        - (*github.com/decant-db/decant/pool/bytepool.Buffer).WriteByte # never fails
        - (*github.com/decant-db/decant/pool/bytepool.Buffer).WriteString # never fails
        - (github.com/jackc/pgx/v5.Tx).Rollback # deferred, and a no-op after Commit

    # Imports point one way:
    #   pool <- table <- formats, pgrows, sqlrows <- decant <- download <- internal/server <- internal/cli <- cmd
    # Any layer may use the other packages under internal/, and tests may import upward.
    # In a lax list an import is refused when its longest match is under "deny".
    depguard:
      rules:
        plain-pools:
          files: ["${base-path}/pool/objpool/**", "${base-path}/pool/bytepool/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/decant-db/decant/pool, github.com/decant-db/decant/internal/]
        pools:
          files: ["${base-path}/pool/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/decant-db/decant/pool
            - github.com/decant-db/decant/internal/
          deny: &upward
            - pkg: github.com/decant-db/decant
              desc: imports point one way; see docs/development.md
        pglock:
          files: ["${base-path}/pglock/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/jackc/pgx/v5
            - github.com/decant-db/decant/pglock
            - github.com/decant-db/decant/pool
            - github.com/decant-db/decant/internal/
        table:
          files: ["${base-path}/table/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/decant-db/decant/pool
            - github.com/decant-db/decant/table
            - github.com/decant-db/decant/internal/
          deny: *upward
        formats:
          files: ["${base-path}/format/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/decant-db/decant/pool
            - github.com/decant-db/decant/table
            - github.com/decant-db/decant/format/
            - github.com/decant-db/decant/internal/
          deny: *upward
        no-database:
          files: ["${base-path}/pool/**", "${base-path}/table/**", "${base-path}/format/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/jackc/
              desc: pools, rows and formats know nothing of PostgreSQL
        databases:
          files: ["${base-path}/pgrows/**", "${base-path}/sqlrows/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/decant-db/decant/pool
            - github.com/decant-db/decant/table
            - github.com/decant-db/decant/pgrows/
            - github.com/decant-db/decant/sqlrows/
            - github.com/decant-db/decant/internal/
          deny: *upward
        below-download:
          files: ["${base-path}/*.go", "${base-path}/internal/**", "!${base-path}/internal/server/**", "!${base-path}/internal/cli/**", "!${base-path}/download/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/decant-db/decant/download
              desc: download builds on this package
        below-server:
          files: [$all, "!${base-path}/internal/server/**", "!${base-path}/internal/cli/**", "!${base-path}/cmd/**", "!${base-path}/bench/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/decant-db/decant/internal/server
              desc: only the command line uses the server
        below-cli:
          files: [$all, "!${base-path}/internal/cli/**", "!${base-path}/cmd/**", "!${base-path}/bench/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/decant-db/decant/internal/cli
              desc: only commands use the command line
        test-only:
          files: [$all, "!${base-path}/bench/**", "!${base-path}/internal/*test/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/decant-db/decant/internal/testing/pgtest
              desc: it is for tests; programs use internal/pg/pgtemp
            - pkg: github.com/xuri/excelize
              desc: it is the tests' independent reader

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gocognit]
      # Only io.EOF itself is the end. An error that wraps it, such as a lost connection's, is a failure.
      - source: '[!=]= io\.EOF\b'
        linters: [errorlint]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
