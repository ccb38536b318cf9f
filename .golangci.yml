version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      # Imports point down: app, the public API, engine, then kube or render and input, then model and object.
      rules:
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/kube, desc: use the public API}
            - {pkg: kdag.dev/kdag/internal/engine, desc: use the public API}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/app, desc: it is above the engine}
            - {pkg: kdag.dev/kdag/executor$, desc: it is above the engine; use executor/run}
        change:
          files: ["**/internal/engine/change/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/kube, desc: deciding does no I/O}
            - {pkg: kdag.dev/kdag/internal/input, desc: deciding does no I/O}
            - {pkg: kdag.dev/kdag/internal/render, desc: deciding does no I/O}
            - {pkg: k8s.io/client-go, desc: deciding does no I/O}
        schedule:
          files: ["**/internal/engine/schedule/**", "!$test"]
          list-mode: lax
          allow: [kdag.dev/kdag/internal/model/timing]
          deny:
            - {pkg: k8s.io, desc: the scheduler knows nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: the scheduler knows nothing of Kubernetes}
            - {pkg: kdag.dev/kdag, desc: the scheduler knows nothing of Kubernetes}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/planner, desc: kube knows nothing of plans}
            - {pkg: kdag.dev/kdag/executor, desc: kube knows nothing of plans}
            - {pkg: kdag.dev/kdag/internal/engine, desc: kube knows nothing of plans}
            - {pkg: kdag.dev/kdag/internal/app, desc: kube knows nothing of plans}
        input:
          files: ["**/internal/input/**", "**/internal/render/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/kube, desc: a cluster is reached through object.Cluster}
            - {pkg: kdag.dev/kdag/internal/engine, desc: it is above reading and rendering}
            - {pkg: kdag.dev/kdag/internal/app, desc: it is above reading and rendering}
            - {pkg: kdag.dev/kdag/executor, desc: it is above reading and rendering}
        reading:
          files: ["**/internal/input/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/render, desc: rendering comes after reading}
        model:
          files: ["**/internal/model/**", "**/object/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/kube, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/internal/engine, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/internal/app, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/internal/input, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/internal/render, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/manifest, desc: use the types of package object}
            - {pkg: kdag.dev/kdag/executor, desc: the model does no I/O}
            - {pkg: kdag.dev/kdag/planner, desc: the planner is above the model}
            - {pkg: k8s.io/client-go/rest, desc: the model does no I/O}
            - {pkg: net/http, desc: the model does no I/O}
            - {pkg: os, desc: the model does no I/O}
        pure:
          files: ["**/planner/**", "**/graph/**", "**/readiness/**", "**/executor/run/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/input, desc: this package must not link Helm or kustomize}
            - {pkg: kdag.dev/kdag/internal/render, desc: this package must not link Helm or kustomize}
            - {pkg: kdag.dev/kdag/manifest, desc: use the types of package object}
        offline:
          files: ["**/planner/**", "**/graph/**", "**/readiness/**", "**/manifest/**", "**/executor/run/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/kube, desc: this package needs no cluster}
            - {pkg: kdag.dev/kdag/internal/engine, desc: this package needs no cluster}
            - {pkg: kdag.dev/kdag/internal/app, desc: this package needs no cluster}
        sandbox:
          files: ["**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: kdag.dev/kdag/internal/engine, desc: the sandbox shares no logic with what it tests}
    errcheck:
      # A closed pipe must not abandon a run, so output is written without a check.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll: {line-length: 160, tab-width: 1}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Older trees use the fields that kustomize has deprecated, and must still build.
      - {path: internal/input/kustomize/kustomization.go, text: SA1019}
      - {path: internal/input/kfdef/overlays.go, text: SA1019}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
