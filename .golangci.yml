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
          # Other packages' tests check the whole engine against a strict server.
          files: ["!**/internal/model/*/*.go", "!$test"]
          deny:
            - { pkg: agent/internal/model/anthropic, desc: only the registry picks an adapter }
            - { pkg: agent/internal/model/chat, desc: only the registry picks an adapter }
            - { pkg: agent/internal/model/gemini, desc: only the registry picks an adapter }
            - { pkg: agent/internal/model/responses, desc: only the registry picks an adapter }
            - { pkg: agent/internal/model/exchange, desc: it is for the adapters }
            - { pkg: agent/internal/model/connect, desc: it is for the adapters }
        # Imports run one way. Each rule denies the layers above its own, and a front end those below the contract too.
        front-ends:
          files: ["**/tui/**", "**/companion/*.go", "**/companion/render/**", "**/internal/acp/**", "**/internal/headless/**", "**/internal/plaintext/**", "**/internal/session/**", "**/internal/view/**", "!$test"]
          deny:
            - { pkg: agent/cmd }
            - { pkg: agent/tui$ }
            - { pkg: agent/companion$ }
            - { pkg: agent/store }
            - { pkg: agent/internal/channel }
            - { pkg: agent/internal/checkpoint }
            - { pkg: agent/internal/config }
            - { pkg: agent/internal/harness }
            - { pkg: agent/internal/host }
            - { pkg: agent/internal/model }
            - { pkg: agent/internal/policy }
            - { pkg: agent/internal/project }
            - { pkg: agent/internal/sandbox }
            - { pkg: agent/internal/tool }
            - { pkg: agent/internal/undo }
            - { pkg: agent/internal/wire }
            - { pkg: agent/internal/workspace }
        components:
          files: ["**/tui/composer/**", "**/tui/transcript/**", "**/tui/prompt/**", "**/tui/sheet/**", "**/tui/notice/**", "**/tui/status/**", "!$test"]
          deny:
            - { pkg: agent/tui/command }
            - { pkg: agent/tui/composer }
            - { pkg: agent/tui/notice }
            - { pkg: agent/tui/prompt }
            - { pkg: agent/tui/sheet }
            - { pkg: agent/tui/status }
            - { pkg: agent/tui/transcript }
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
            - { pkg: agent/internal/workspace }
        workspace:
          files: ["**/internal/workspace/**"]
          deny:
            - { pkg: agent/internal/host }
        parts:
          files: ["**/internal/tool/**", "**/internal/channel/**", "**/internal/model/**", "**/internal/policy/**", "**/internal/sandbox/**", "**/internal/browser/**", "**/internal/checkpoint/**", "**/internal/undo/**"]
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
          files: &leaves ["**/internal/transcript/**", "**/internal/question/**", "**/internal/project/**", "**/internal/highlight/**", "**/internal/linediff/**", "**/internal/mdext/**", "**/internal/media/**", "**/internal/config/**", "**/internal/foreign/**", "**/internal/setup/**", "**/internal/wire/**", "**/internal/httpapi/**", "**/internal/crash/**", "**/internal/rawjson/**", "**/internal/redact/**", "**/internal/ignore/**"]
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
