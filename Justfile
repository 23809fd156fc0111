set positional-arguments

# List the recipes.
_default:
    @"{{ just_executable() }}" --list --unsorted

# Run the agent from source, as in `just run --demo`.
run *args:
    go run . "$@"

# Run every test that needs no real model. Arguments go to `go test`.
test *args:
    go test ./... "$@"

# Run golangci-lint, go vet, ESLint and tsc, installing the linters if need be.
lint:
    .ci/lint

# Run the benchmarks.
bench:
    go test -run '^$' -bench . ./...

# Run each fuzz target for a while. A failing input is saved under the package's testdata/fuzz.
fuzz time="30s":
    #!/bin/sh
    set -eu
    git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do
        echo "$target"
        go test "./${file%/*}" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 2s -parallel 1
    done

# Build static binaries into dist/, as archives with the manual and completions, and their checksums.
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

# Run the tests that talk to the configured model. They are not part of CI.
test-live:
    go test -tags live -count=1 -timeout 30m -v -run "^TestLive" ./internal/e2e
