version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports point down the table in docs/about/architecture.md. Each rule lists all of our packages
    # that one package may import; tests may import any.
    depguard:
      rules:
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: &ours
            - pkg: github.com/dm-gateway/gateway/internal
              desc: imports point down the table in docs/about/architecture.md
          allow:
            - github.com/dm-gateway/gateway/internal/authoring
            - github.com/dm-gateway/gateway/internal/cli
            - github.com/dm-gateway/gateway/internal/doctor
            - github.com/dm-gateway/gateway/internal/app
            - github.com/dm-gateway/gateway/internal/server
            - github.com/dm-gateway/gateway/internal/migrate
            - github.com/dm-gateway/gateway/internal/deployment
            - github.com/dm-gateway/gateway/internal/access
            - github.com/dm-gateway/gateway/internal/store
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        console:
          list-mode: lax
          files: ["**/internal/console/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/console
        doctor:
          list-mode: lax
          files: ["**/internal/doctor/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/app
            - github.com/dm-gateway/gateway/internal/store
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/upstream
        app:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/budget
            - github.com/dm-gateway/gateway/internal/app
            - github.com/dm-gateway/gateway/internal/server
            - github.com/dm-gateway/gateway/internal/migrate
            - github.com/dm-gateway/gateway/internal/deployment
            - github.com/dm-gateway/gateway/internal/access
            - github.com/dm-gateway/gateway/internal/webhook
            - github.com/dm-gateway/gateway/internal/store
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
            - github.com/dm-gateway/gateway/internal/policy
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/sandbox
            - github.com/dm-gateway/gateway/internal/discovery
        sandbox-services:
          list-mode: lax
          files: ["**/internal/sandbox/services/**", "!$test"]
          deny:
            - pkg: github.com/dm-gateway/gateway/internal/sandbox/services
              desc: an emulated service sees the others only through the store
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/authoring
            - github.com/dm-gateway/gateway/internal/budget
            - github.com/dm-gateway/gateway/internal/server
            - github.com/dm-gateway/gateway/internal/migrate
            - github.com/dm-gateway/gateway/internal/deployment
            - github.com/dm-gateway/gateway/internal/access
            - github.com/dm-gateway/gateway/internal/store
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
            - github.com/dm-gateway/gateway/internal/policy
        migrate:
          list-mode: lax
          files: ["**/internal/migrate/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/budget
            - github.com/dm-gateway/gateway/internal/migrate
            - github.com/dm-gateway/gateway/internal/deployment
            - github.com/dm-gateway/gateway/internal/access
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        deployment:
          list-mode: lax
          files: ["**/internal/deployment/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/budget
            - github.com/dm-gateway/gateway/internal/deployment
            - github.com/dm-gateway/gateway/internal/webhook
            - github.com/dm-gateway/gateway/internal/store
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
            - github.com/dm-gateway/gateway/internal/policy
        authoring:
          list-mode: lax
          files: ["**/internal/authoring/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/authoring
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/document
        access:
          list-mode: lax
          files: ["**/internal/access/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/access
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        budget:
          list-mode: lax
          files: ["**/internal/budget/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/budget
        webhook:
          list-mode: lax
          files: ["**/internal/webhook/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/webhook
            - github.com/dm-gateway/gateway/internal/store
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/store
        template:
          list-mode: lax
          files: ["**/internal/template/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/budget
            - github.com/dm-gateway/gateway/internal/template
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        template-parts:
          list-mode: lax
          files: ["**/internal/template/python/**", "**/internal/template/reference/**", "!$test"]
          deny:
            - pkg: github.com/dm-gateway/gateway/internal/template
              desc: the expansion uses these parts, and they know nothing of it or of each other
        policy:
          list-mode: lax
          files: ["**/internal/policy/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/policy
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/document
        crud:
          list-mode: lax
          files: ["**/internal/crud/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/crud
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        merge:
          list-mode: lax
          files: ["**/internal/merge/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/merge
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        provider:
          list-mode: lax
          files: ["**/internal/provider/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/provider
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        mapping:
          list-mode: lax
          files: ["**/internal/mapping/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/mapping
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        discovery:
          list-mode: lax
          files: ["**/internal/discovery/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/discovery
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        upstream:
          list-mode: lax
          files: ["**/internal/upstream/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/upstream
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/sensitive
            - github.com/dm-gateway/gateway/internal/document
        sensitive:
          list-mode: lax
          files: ["**/internal/sensitive/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/value
            - github.com/dm-gateway/gateway/internal/document
        value:
          list-mode: lax
          files: ["**/internal/value/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/document
        uniform:
          list-mode: lax
          files: ["**/internal/server/uniform/**", "!$test"]
          deny:
            - pkg: github.com/dm-gateway/gateway/internal/deployment
              desc: the uniform API gets what it needs of deployments through interfaces
          allow:
            - github.com/dm-gateway/gateway/internal/deployment/model
        document:
          list-mode: lax
          files: ["**/internal/document/**", "!$test"]
          deny: *ours
          allow:
            - github.com/dm-gateway/gateway/internal/document

formatters:
  enable: [gofmt]
