version: "2"

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      ignore-rules: [cancelled, catalogue]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        screen:
          files: ["!**/tui/**"]
          deny:
            - { pkg: github.com/rivo/tview, desc: only tui draws }
            - { pkg: github.com/gdamore/tcell, desc: only tui draws }
        database:
          files: ["!**/store/**"]
          deny:
            - { pkg: go.etcd.io/bbolt, desc: only store touches bbolt }
        sdk:
          files: ["!**/internal/model/*/*.go"]
          deny:
            - { pkg: github.com/openai, desc: only an adapter imports an SDK }
            - { pkg: github.com/anthropics, desc: only an adapter imports an SDK }
            - { pkg: google.golang.org/genai, desc: only an adapter imports an SDK }
            - { pkg: github.com/aws, desc: only an adapter imports an SDK }
            - { pkg: cloud.google.com, desc: only an adapter imports an SDK }
        adapters:
          # The tests of the host, the companion and the guest chat check the whole engine against a strict server.
          files: ["!**/cmd/**", "!**/internal/model/*/*.go", "!**/internal/host/*_test.go", "!**/companion/*_test.go", "!**/companion/guest/*_test.go"]
          deny:
            - { pkg: agent/internal/model/anthropic, desc: only cmd picks an adapter }
            - { pkg: agent/internal/model/chat, desc: only cmd picks an adapter }
            - { pkg: agent/internal/model/gemini, desc: only cmd picks an adapter }
            - { pkg: agent/internal/model/responses, desc: only cmd picks an adapter }
            - { pkg: agent/internal/model/exchange, desc: it is for the adapters }
            - { pkg: agent/internal/model/connect, desc: it is for the adapters }
        # Imports run one way. Each rule denies the layers above its own.
        views:
          files: ["**/tui/**", "**/companion/**"]
          deny:
            - { pkg: agent/cmd }
            - { pkg: agent/tui$ }
            - { pkg: agent/companion$ }
        engine:
          files: ["**/internal/**", "**/store/**", "!**/internal/e2e/**"]
          deny:
            - { pkg: agent/cmd }
            - { pkg: agent/tui }
            - { pkg: agent/companion }
        harness:
          files: ["**/internal/harness/**"]
          deny:
            - { pkg: agent/internal/host }
        parts:
          files: ["**/internal/tool/**", "**/internal/channel/**", "**/internal/model/**", "**/internal/policy/**"]
          deny:
            - { pkg: agent/internal/host }
            - { pkg: agent/internal/harness }
        store:
          files: ["**/store/**"]
          deny: &above-store
            - { pkg: agent/internal/host }
            - { pkg: agent/internal/harness }
            - { pkg: agent/internal/tool }
            - { pkg: agent/internal/channel }
            - { pkg: agent/internal/model }
            - { pkg: agent/internal/policy }
        leaves:
          files: &leaves ["**/internal/transcript/**", "**/internal/question/**", "**/internal/project/**", "**/internal/highlight/**", "**/internal/mdext/**", "**/internal/media/**", "**/internal/config/**", "**/internal/wire/**", "**/internal/crash/**"]
          deny: *above-store
        leaves-store:
          files: *leaves
          deny:
            - { pkg: agent/store }
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
