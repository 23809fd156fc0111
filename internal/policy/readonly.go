package policy

import (
	"slices"
	"strings"
)

// readers are the commands that only read, as long as they have none of their risky options.
var readers = strings.Split("[,basename,cat,cmp,column,comm,cut,date,df,diff,dirname,du,echo,egrep,false,fd,fgrep,file,find,grep,head,id,jq,"+
	"ls,md5sum,nl,nproc,od,printf,pwd,readlink,realpath,rev,rg,sha1sum,sha256sum,sort,stat,tac,tail,test,tr,tree,true,type,uname,wc,which,whoami,"+
	"git blame,git cat-file,git check-ignore,git describe,git diff,git diff-tree,git grep,git log,git ls-files,git ls-tree,git merge-base,"+
	"git rev-list,git rev-parse,git shortlog,git show,git show-ref,git status,go doc,go list,go version", ",")

// listsOnly matches the forms in which a command that can also change things only lists them.
var listsOnly = lazyPattern(`^(git (branch|tag|remote)( -[alrv]+| --(all|list|merged|no-merged|remotes|show-current|verbose|sort=[\w:-]+))*|` +
	`git (stash|worktree) list|git stash show( -p| --stat)?|git reflog( -\d+)?|git remote get-url \w+|git config( --get)? user\.(name|email)|` +
	`(node|npm|python3?|cargo|rustc|git) --version|(node|npm) -v|go env( [A-Z]\w*)+|command -v( [\w.-]+)+)$`)

// OnlyReads reports whether a command seems to do nothing but read files that need no approval. This is a guess from
// the command's text, since git, for one, runs what its config names. So the command must run in a read-only sandbox.
func (p *Policy) OnlyReads(need Access) bool {
	if need.Tool != shell || need.Unsandboxed {
		return false
	}
	s, work := parseScript(need.Subject), budget(maxWork)
	if s.opaque {
		return false
	}
	for c, dirs := range p.commandsNeedingRules(s, need.Workspace) {
		c = c.essence()
		if !work.spend(c.commandTexts()...) || p.mayDeny(c) || slices.ContainsFunc(dirs, func(at location) bool { return !p.commandOnlyReads(c, at) }) {
			return false
		}
	}
	return len(s.commands) > 0
}

func (p *Policy) commandOnlyReads(c command, at location) bool {
	if len(c.assignments) > 0 || len(c.words) == 0 || c.words[0].dynamic {
		return false
	}
	words := c.words
	switch name := words[0].value; {
	case name == "git" && len(words) > 3 && words[1].value == "-C":
		inside := location{absolute(at.dir, words[2].value), at.roots}
		rest := command{words: slices.Concat(words[:1], words[3:])}.essence()
		return !words[2].dynamic && !isOutside(words[2].value, at) && !inside.isInGitDirectory() && p.wordsOnlyRead(rest.words, inside)
	case name == "xargs":
		return c.piped && listsFiles(c.feeder) && p.readsListedFiles(withoutLeading(words[1:], "-0", "-r"), at)
	case name == "find":
		if search, action, found := cutExec(words); found {
			return p.wordsOnlyRead(search, at) && p.readsListedFiles(action, at)
		}
	}
	return p.wordsOnlyRead(words, at)
}

// readsListedFiles reports whether a command only reads when the names of files in the workspace are added to it.
func (p *Policy) readsListedFiles(words []word, at location) bool {
	return len(words) > 0 && slices.Contains([]string{"cat", "grep", "head", "ls", "wc"}, words[0].value) && p.wordsOnlyRead(words, at)
}

// wordsOnlyRead is commandOnlyReads for a command that starts no other.
func (p *Policy) wordsOnlyRead(words []word, at location) bool {
	if listsOnly(strings.Join(values(words), " ")) {
		return true
	}
	name, args := readerOf(words)
	options, _ := riskyOptionsOf(name)
	options.paths, options.readsOnly = name != "echo" && name != "printf", true
	args = expandBraces(args)
	namesDeniedFile := func(w word) bool {
		_, afterRevision, _ := strings.Cut(w.value, ":") // as in git show HEAD:FILE
		return slices.ContainsFunc([]string{w.value, afterRevision}, func(name string) bool {
			return name != "" && p.Hides(at.roots[0], resolveLinks(absolute(at.dir, name)))
		})
	}
	return slices.Contains(readers, name) && !options.anyIn(args, nil, at) && !slices.ContainsFunc(args, namesDeniedFile)
}
