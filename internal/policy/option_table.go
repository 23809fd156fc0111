package policy

// optionStyle is how a program spells its options.
type optionStyle int

const (
	// gnuStyle has clusters of letters, as in -ro, and long options that may be abbreviated.
	gnuStyle optionStyle = iota
	// wordStyle has whole words after one dash or two, as go and find do.
	wordStyle
	// looseStyle has words in any case, perhaps abbreviated, after dashes or a slash.
	looseStyle
)

// riskyOptions lists the arguments by which a well-known command writes a file of
// the caller's choice, runs another program, or reads outside the workspace.
type riskyOptions struct {
	style optionStyle
	// names are the risky options, without their dashes, and with spaces between them.
	names string
	// harmless are safe options that look like abbreviations of risky ones.
	harmless string
	// takesValue lists the safe one-letter options that take the rest of a cluster as their value.
	takesValue string
	// paths makes a path outside the workspace risky too.
	paths bool
	// readsOnly says that the risky options can only read. A glob is then judged by the
	// files that it matches now, and not by those that it might match.
	readsOnly bool
	// comparesFolders says that, given a folder outside the repository, the program prints every file in it.
	comparesFolders bool
	// harmlessUse is a risky option joined to the start of a value that makes it safe, such as "-pno:".
	harmlessUse string
	// argumentFiles says that the program reads more arguments from @FILE.
	argumentFiles bool
	// unknownWords lets a star match a variable or a substitution, which is the usual way to give this program a
	// message or a list of files.
	unknownWords bool
}

const gitDiffOptions = "O output no-index ext-diff textconv remerge-diff show-signature help"

var (
	gitHistory = riskyOptions{names: gitDiffOptions, harmless: "text", takesValue: "GILSn"}
	// Given a path outside the repository, git diff acts as with --no-index.
	gitDiff   = riskyOptions{names: gitDiffOptions, harmless: "text", takesValue: "GIS", paths: true, comparesFolders: true}
	gitRemote = riskyOptions{names: "upload-pack receive-pack exec"}

	goTool = riskyOptions{style: wordStyle, paths: true, names: "o exec toolexec vettool fix fixtool overlay modfile pkgdir http " +
		"compiler asmflags gccgoflags gcflags ldflags debug-actiongraph debug-runtime-trace debug-trace " +
		"blockprofile coverprofile cpuprofile memprofile mutexprofile trace outputdir testlogfile gocoverdir fuzzcachedir"}
	cargo = riskyOptions{paths: true, argumentFiles: true, harmless: "target", takesValue: "ADFWjp",
		names: "C Z o config codegen emit fix target-dir out-dir artifact-dir lockfile-path logfile"}
	// packageScript has the package managers' options, and those that test runners and linters commonly take.
	packageScript = riskyOptions{style: looseStyle, paths: true, harmless: "g i p s t u coverage test-reporter",
		names: "script-shell shell node-options prefix userconfig globalconfig cache logs-dir use-yarnrc modules-folder " +
			"c config r require import loader preload plugin rulesdir global-setup global-teardown setup-files setup-files-after-env " +
			"o out-dir out-file output-file output-path cache-location coverage-directory test-reporter-destination"}
	dotnet = riskyOptions{style: looseStyle, paths: true, argumentFiles: true, harmless: "a f r",
		names: "o output artifacts-path results-directory packages source p property rp restore-property t target e environment s settings " +
			"l logger dl distributed-logger bl binary-logger fl flp file-logger file-logger-parameters pp preprocess d diag test-adapter-path"}
)

// riskyOptionsOf returns the risky options of the commands that commonPrefix offers a rule for, and of other commands
// that people allow because they seem only to read. git status has no risky option.
func riskyOptionsOf(command string) (options riskyOptions, known bool) {
	switch command {
	case "git log", "git show", "git whatchanged", "git shortlog", "git reflog", "git rev-list", "git stash", "git range-diff",
		"git diff-tree", "git diff-index", "git diff-files":
		return gitHistory, true
	case "git diff":
		return gitDiff, true
	case "git blame":
		return riskyOptions{names: gitDiffOptions + " S contents ignore-revs-file", harmless: "text ignore-rev", takesValue: "L"}, true
	case "git grep":
		return riskyOptions{names: "O f open-files-in-pager no-index no-exclude-standard textconv", harmless: "text", takesValue: "e"}, true
	case "git fetch", "git pull", "git push", "git ls-remote":
		return gitRemote, true
	case "git add", "git commit":
		return riskyOptions{names: "pathspec-from-file", unknownWords: true}, true
	case "git rebase":
		return riskyOptions{names: "x exec", takesValue: "Xs"}, true
	case "go build", "go test", "go vet", "go doc", "go list":
		return goTool, true
	case "gofmt", "go fmt":
		return riskyOptions{style: wordStyle, paths: true, unknownWords: true, names: "cpuprofile modfile overlay"}, true
	case "cargo build", "cargo check", "cargo test", "cargo clippy":
		return cargo, true
	case "npm test", "npm run", "pnpm test", "pnpm run", "yarn test", "yarn run":
		return packageScript, true
	case "dotnet build", "dotnet test":
		return dotnet, true
	case "pytest":
		return riskyOptions{paths: true, argumentFiles: true, harmless: "co cov", takesValue: "Wkmnr", harmlessUse: "-pno:",
			names: "c o p config-file override-ini rootdir confcutdir pyargs pdbcls basetemp debug pastebin tx " +
				"junitxml junit-xml log-file html report-log cov-config"}, true
	case "ruff check":
		return riskyOptions{paths: true, argumentFiles: true, names: "o output-file config cache-dir fix fix-only add-noqa"}, true
	case "mypy":
		return riskyOptions{paths: true, argumentFiles: true, takesValue: "cmp",
			names: "config-file python-executable install-types cache-dir cache-map junit-xml timing-stats line-checking-stats " +
				"any-exprs-report cobertura-xml-report html-report linecount-report linecoverage-report lineprecision-report " +
				"txt-report xml-report xslt-html-report xslt-txt-report"}, true
	case "tsc":
		return riskyOptions{style: looseStyle, paths: true, argumentFiles: true, harmless: "d i t declaration",
			names: "out-file out-dir declaration-dir ts-build-info-file generate-trace generate-cpu-profile init"}, true
	case "ls":
		return riskyOptions{paths: true}, true
	case "find":
		return riskyOptions{style: wordStyle, names: "exec execdir ok okdir delete files0-from fls fprint fprint0 fprintf"}, true
	case "fd":
		return riskyOptions{names: "X x exec exec-batch", takesValue: "Eet"}, true
	case "sort":
		return riskyOptions{names: "T o output temporary-directory compress-program files0-from", takesValue: "Skt"}, true
	case "wc", "du":
		return riskyOptions{names: "files0-from", readsOnly: true}, true
	case "rg":
		return riskyOptions{names: "pre hostname-bin"}, true
	case "tree":
		return riskyOptions{names: "R o"}, true
	}
	return riskyOptions{}, false
}
