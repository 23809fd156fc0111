package policy

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// wrappers are programs that run the command in their arguments, each with the
// letters of its options that take a value.
var wrappers = map[string]string{
	"builtin": "", "busybox": "", "command": "", "doas": "uC", "env": "uCP", "exec": "a", "ionice": "cn",
	"nice": "n", "nohup": "", "setsid": "", "stdbuf": "ioe", "sudo": "ugCDhpRrTtU", "time": "fo",
	"timeout": "ks", "watch": "n", "xargs": "adEILnPs",
}

var shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "fish", "su"}

// unwrap yields argv and the commands that it hands to other programs to run.
func unwrap(argv []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		starts := make([]bool, len(argv)+1)
		starts[0] = true
		for i := range argv {
			if !starts[i] {
				continue
			}
			if !yield(argv[i:]) {
				return
			}
			for _, offset := range wrapped(path.Base(argv[i]), argv[i+1:]) {
				starts[i+1+offset] = true
			}
		}
	}
}

// wrapped returns the indexes in a program's arguments at which a command may start.
func wrapped(program string, args []string) (offsets []int) {
	if program == "find" {
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg) {
				offsets = append(offsets, i+1)
			}
		}
		return offsets
	}
	takesValue, wraps := wrappers[program]
	for i := 0; wraps && i < len(args); i++ {
		switch arg := args[i]; {
		case program == "command" && strings.EqualFold(arg, "-v"):
			return nil
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"):
			if strings.IndexAny(arg, takesValue) == len(arg)-1 {
				i++
			}
		case strings.Contains(arg, "="), strings.IndexAny(arg, "0123456789") == 0 && program == "timeout":
		default:
			offsets = append(offsets, i)
			// After a long option, this may be its value and not the command.
			if i == 0 || !strings.HasPrefix(args[i-1], "--") || args[i-1] == "--" || strings.Contains(args[i-1], "=") {
				return offsets
			}
		}
	}
	return offsets
}

// scriptsIn returns the texts that the command argv runs as shell scripts.
func scriptsIn(argv, input []string) []string {
	program, args := path.Base(argv[0]), argv[1:]
	switch {
	case program == "eval":
		return []string{strings.Join(args, " ")}
	case program == "trap", program == "watch", program == "env" && slices.Contains(args, "-S"):
		return args
	case slices.Contains(shells, program):
		for i, arg := range args {
			if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") {
				return args[i+1:]
			}
		}
		return input
	}
	return nil
}
