package policy

import (
	"slices"
	"strings"
)

var (
	// isHarmlessVariable matches the variables that change how a program behaves, but not which code runs or which
	// files it opens. Unknown ones may do either, as PATH, LD_PRELOAD and GOFLAGS do.
	isHarmlessVariable = lazyPattern(`^(CI|CLICOLOR|CLICOLOR_FORCE|COLUMNS|DEBUG|FORCE_COLOR|LANG|LC_[A-Z]+|LOG_LEVEL|NO_COLOR|TERM|TZ|VERBOSE|` +
		`CGO_ENABLED|GO111MODULE|GOAMD64|GOARCH|GOARM|GODEBUG|GOEXPERIMENT|GOGC|GOMAXPROCS|GOMEMLIMIT|GOOS|GOTRACEBACK|` +
		`NODE_ENV|NODE_NO_WARNINGS|CARGO_INCREMENTAL|CARGO_TERM_COLOR|RUST_BACKTRACE|RUST_LOG|RUST_TEST_THREADS|` +
		`PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED|PYTHONUNBUFFERED|PYTHONUTF8|GIT_(AUTHOR|COMMITTER)_(DATE|EMAIL|NAME))$`)
	// isPlainValue matches a value that has no expansion, and does not begin as a path does.
	isPlainValue = lazyPattern(`^['"]?([\w*][\w .,:+=*@/-]*)?['"]?$`)
)

// withoutHarmlessVariables returns c without the harmless assignments in front of it.
func (c command) withoutHarmlessVariables() command {
	if len(c.words) == 0 {
		return c
	}
	c.assignments = slices.DeleteFunc(slices.Clone(c.assignments), func(assignment string) bool {
		name, value, _ := strings.Cut(assignment, "=")
		turnsPagerOff := (name == "PAGER" || name == "GIT_PAGER") && (value == "cat" || value == "")
		return turnsPagerOff || isHarmlessVariable(name) && isPlainValue(value) && !strings.Contains(value, "..")
	})
	return c
}

// isDuration matches the first argument of timeout.
var isDuration = lazyPattern(`^\d+(\.\d+)?[smhd]?$`)

// essence returns c without the parts that do not change what it can do: harmless variables, a timeout, and git's
// --no-pager.
func (c command) essence() command {
	c = c.withoutHarmlessVariables()
	// After timeout, a word such as A=b is a program's name.
	if len(c.words) > 2 && c.words[0].value == "timeout" && isDuration(c.words[1].value) && !strings.Contains(c.words[2].value, "=") {
		c.words = c.words[2:]
	}
	if len(c.words) > 1 && c.words[0].value == "git" && c.words[1].value == "--no-pager" {
		c.words = slices.Concat(c.words[:1], c.words[2:])
	}
	return c
}
