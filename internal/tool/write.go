package tool

import (
	"context"
	"fmt"
	"strings"

	"agent/internal/media"
	"agent/internal/policy"
)

const writeSchema = `{"type":"object","properties":{
"path":{"type":"string","minLength":1,"description":"Relative to the workspace, unless outside it"},
"content":{"type":"string"}
},"required":["path","content"],"additionalProperties":false}`

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func writeTool(env Env) Tool {
	return define(Tool{Name: "write", Effects: Writes}, writeSchema, env.write)
}

func (env Env) write(_ context.Context, _ Call, args writeArgs) (*Action, error) {
	if strings.HasSuffix(args.Path, "/") {
		return nil, fmt.Errorf("%s names a directory; name a file, and its directories are created", args.Path)
	}
	p, err := env.resolvePath(args.Path)
	if err != nil {
		return nil, err
	}
	if need := p.access("edit"); env.Policy.Judge(need).Effect == policy.Deny {
		return failingAction("Write "+p.String(), errDenied, need), nil
	}
	before, err := p.load()
	if err != nil {
		return nil, err
	}
	if err := env.checkOverwrite(p, before); err != nil {
		return nil, err
	}
	after, kept, err := openDocument(before.data).rewrite(args.Content)
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", p.shown, err)
	}
	done := fmt.Sprintf("Wrote %s (%s).", p.shown, media.Size(int64(len(after))))
	if kept != nil {
		done += " It keeps its " + strings.Join(kept, " and ") + "; only shell can change that."
	}
	verb := "Overwrite"
	if before.info == nil {
		verb = "Create"
	}
	action, err := env.changeAction(p, verb, before, after, done)
	if err == nil && before.info != nil && env.Policy.Withholds(p.access("read")) {
		action.Preview.Diff = diff(p, fileState{data: []byte("(present content, not shown)\n"), info: before.info}, after)
	}
	return action, err
}
