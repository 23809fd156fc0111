set positional-arguments

# List the recipes.
_default:
    @"{{ just_executable() }}" --list --unsorted

# Run the agent from source, as in `just run --demo`.
run *args:
    go run . "$@"

# Run every test that needs no real model. Arguments go to `go test`.
test *args:
    go test -timeout 1h ./... "$@"

# Check a change in under a minute: formatting, and every test but the end-to-end ones.
check:
    @test -z "$(gofmt -l .)" || { echo "Run gofmt on:"; gofmt -l .; exit 1; }
    go test -parallel 4 $(go list ./... | grep -v '/e2e$')

# Run golangci-lint, go vet, ESLint and tsc, installing the linters if need be.
lint:
    .ci/lint

# Measure the binary beside Codex, pi and Crush, then run the other benchmarks. Naming a row, as in `just bench Stream`, runs it alone.
bench row="":
    #!/bin/sh
    set -eu
    peers="${XDG_CACHE_HOME:-$HOME/.cache}/agent-bench"
    # The peers try to reach the network, so they run only where there is none.
    offline="unshare -rn sh -c 'ip link set lo up && exec \"\$@\"' sh"
    if ! eval "$offline true"; then
        echo "No network namespace can be made here, so the peers are not run."
        offline=""
    elif [ ! -x "$peers/node_modules/.bin/codex" ] || [ ! -x "$peers/node_modules/.bin/pi" ]; then
        npm install --prefix "$peers" --ignore-scripts --no-audit --no-fund @openai/codex @mariozechner/pi-coding-agent @charmland/crush
        # Crush's install script downloads its binary. Without it, the comparison leaves Crush out.
        npm rebuild --prefix "$peers" @charmland/crush || rm -f "$peers/node_modules/.bin/crush"
    fi
    go mod download
    # The tests build the binary, and these have it built as `dist` does.
    CGO_ENABLED=0 GOFLAGS="$(go env GOFLAGS) -trimpath -ldflags=-s" AGENT_BENCH_PEERS="$peers/node_modules/.bin" \
        go test -exec "$offline" -run '^$' -bench "Peers/$1" -benchtime 1x ./internal/e2e
    [ -n "$1" ] || go test -run '^$' -bench . -skip Peers -benchtime 300ms $(git grep -l '^func Benchmark' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$||' | sort -u)

# Run 2,000 turns with tabs coming and going, and check for leaks.
soak:
    go test -count=1 -timeout 30m -v -run '^TestASoak' ./companion -turns 2000

# Run each fuzz target for a while. A failing input is saved under the package's testdata/fuzz.
fuzz time="30s":
    #!/bin/sh
    set -eu
    git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do
        echo "$target"
        go test "./${file%/*}" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 2s -parallel 1
    done

# Build static binaries into dist/, as archives with the manual, completions and the libraries' licences, and their checksums.
dist version="" targets="linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64":
    #!/bin/sh
    set -eu
    version=${1:-$(git describe --tags --always --dirty)}
    rm -rf dist
    mkdir -p dist/completions
    CGO_ENABLED=0 go build -trimpath -o dist/host .
    dist/host completion bash >dist/completions/agent.bash
    dist/host completion zsh >dist/completions/_agent
    dist/host completion fish >dist/completions/agent.fish
    dist/host completion powershell >dist/completions/agent.ps1
    for target in $2; do
        export CGO_ENABLED=0 GOOS="${target%/*}" GOARCH="${target#*/}"
        name="agent_${version}_${GOOS}_${GOARCH}"
        go build -trimpath -ldflags "-s -w -X agent/cmd.version=$version" -o "dist/$name/agent$(go env GOEXE)" .
        cp -R README.md docs dist/completions "dist/$name/"
        { echo "Go $(go env GOROOT)"; go list -deps -f '{{{{with .Module}}{{{{if not .Main}}{{{{.Path}} {{{{.Dir}}{{{{end}}{{{{end}}' . | sort -u; } |
            while read -r module folder; do
                printf '\n==== %s\n\n' "$module"
                find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
            done >"dist/$name/THIRD_PARTY.txt"
        if [ "$GOOS" = windows ]; then
            (cd dist && zip -qr "$name.zip" "$name")
        else
            tar -czf "dist/$name.tar.gz" -C dist "$name"
        fi
        rm -r "dist/$name"
    done
    cd dist
    rm -r host completions
    if command -v sha256sum >/dev/null; then sha256sum agent_*; else shasum -a 256 agent_*; fi >checksums.txt
    cat checksums.txt

# Give the configured model six small tasks, each so many times. This is not part of CI.
test-live tries="3":
    go test -tags live -count=1 -timeout 0 -v -run "^TestLive" ./internal/e2e -tries "$1"
