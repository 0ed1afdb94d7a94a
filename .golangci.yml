version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    depguard:
      rules:
        api:
          files: ["**/api/**", "!$test"]
          list-mode: lax
          allow: [github.com/weftmr/weft/api]
          deny:
            - { pkg: github.com/weftmr/weft, desc: api imports nothing else of ours }
        platform:
          files: ["**/rm/**", "**/nm/**", "**/container/**"]
          deny:
            - { pkg: github.com/weftmr/weft/appmaster, desc: the platform knows nothing of MapReduce }
            - { pkg: github.com/weftmr/weft/mrruntime, desc: the platform knows nothing of MapReduce }
            - { pkg: github.com/weftmr/weft/api/mrpb, desc: the platform knows nothing of MapReduce }
        pure:
          files: ["**/rm/scheduler/**", "**/appmaster/engine/**", "!$test"]
          list-mode: lax
          allow: [net/url]
          deny:
            - { pkg: net, desc: events go in and actions come out }
            - { pkg: os, desc: events go in and actions come out }
            - { pkg: google.golang.org/grpc, desc: events go in and actions come out }
        runtime:
          files:
            - "**/mrruntime/**"
            - "!**/mrruntime/mr/**"
            - "!**/mrruntime/mrtest/**"
            - "!**/mrruntime/local/**"
            - "!**/mrruntime/builtin/**"
            - "!**/mrruntime/streaming/**"
            - "!$test"
          deny:
            - { pkg: github.com/weftmr/weft/appmaster, desc: imports run from the SDK through the engine to the runtime }
            - { pkg: github.com/weftmr/weft/mrruntime/mr, desc: imports run from the SDK through the engine to the runtime }
        appmaster:
          files: ["**/appmaster/**", "!$test"]
          deny:
            - { pkg: github.com/weftmr/weft/mrruntime/mr, desc: user code never runs in the AppMaster }
        jobs:
          files: ["**/mrruntime/builtin/**", "**/mrruntime/streaming/**", "**/examples/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/weftmr/weft/api
            - github.com/weftmr/weft/mrruntime/builtin
            - github.com/weftmr/weft/mrruntime/format
            - github.com/weftmr/weft/mrruntime/mr
            - github.com/weftmr/weft/mrruntime/settings
            - github.com/weftmr/weft/mrruntime/streaming
            - github.com/weftmr/weft/examples
          deny:
            - { pkg: github.com/weftmr/weft, desc: built-ins and examples use the public SDK only }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/weftmr/weft]
