package harness

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

const (
	// maxMentions bounds the @words that are looked up. A pasted diff or log may have thousands.
	maxMentions    = 500
	longestMention = 2048
	// mentionShare is how much of the context window, in percent, the files of one message may take.
	mentionShare = 30
)

// mentionPattern matches @path and @"a path" in the positions where the composer offers to complete a path.
var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(\[])@(?:"([^"\n]+)"|([^\s@]\S*))`)
})

// includeMentioned commits a notice for each MCP resource that a message names with an @, and returns
// one with the text of each file that it names. An @word that names neither is ignored.
func (r *run) includeMentioned(ctx context.Context, message string) (notices []transcript.Notice, err error) {
	if !strings.Contains(message, "@") {
		return nil, nil
	}
	read, offered := r.findTool("read")
	r.measureWindow(ctx)
	room := r.window * mentionShare / 100 * bytesPerToken
	included := map[string]bool{}
	resources := map[resource]bool{}
	for _, match := range mentionPattern().FindAllStringSubmatch(message, maxMentions) {
		if res, found := r.findResource(match[1]+match[2], match[1] != ""); found {
			if resources[res] {
				continue
			}
			resources[res] = true
			left := room
			if len(resources) > maxResources {
				left = 0
			}
			used, err := r.includeResource(ctx, res, left)
			if err != nil {
				return nil, err
			}
			room -= used
			continue
		}
		name, path := r.findMentioned(match[1] + match[2])
		if !offered || path == "" || included[path] {
			continue
		}
		included[path] = true
		result, err := r.readMentioned(ctx, read, name, room)
		switch {
		case err != nil:
			notices = append(notices, notIncluded(name, err))
		case result.Text != "":
			room -= len(result.Text)
			notices = append(notices, transcript.Notice{
				Text:     "Included " + name + ".",
				ForModel: fmt.Sprintf("[The file %s has been read for you:]\n%s", name, result.Text),
				Seen:     result.Seen,
			})
		}
	}
	return notices, nil
}

func notIncluded(name string, err error) transcript.Notice {
	reason := fmt.Sprintf("@%s is not included: %v", name, err)
	return transcript.Notice{Text: reason, ForModel: "[" + reason + "]"}
}

// findMentioned returns the name and the path of the file that word means, without
// the punctuation or the line number that follows it in a sentence.
func (r *run) findMentioned(word string) (name, path string) {
	if len(word) > longestMention {
		return "", ""
	}
	for name = word; name != ""; {
		if path, err := tool.Find(r.Workspace, name); err == nil {
			return name, path
		}
		name = name[:max(strings.LastIndexAny(name, `.,;:!?#)]'"，。`), 0)]
		if !strings.ContainsAny(word[len(name):], ",;:!?#)]'\"，。") && strings.Trim(word[len(name):], ".") != "" {
			break // What was cut off is an extension, and @a.go does not mean the file a.
		}
	}
	return "", ""
}

// readMentioned reads as much of a file as fits in room bytes, and returns no text for an image. It reads
// only what a rule allows, even with --yes, because the mention may come from pasted or piped text.
func (r *run) readMentioned(ctx context.Context, read tool.Tool, name string, room int) (tool.Result, error) {
	arguments, _ := transcript.JSON(map[string]string{"path": name}) // Strings always marshal.
	action, err := read.Prepare(ctx, tool.Call{Arguments: arguments})
	if err != nil {
		return tool.Result{}, err
	}
	switch verdict := r.shared.rules().Judge(action.Needs...); verdict.Effect {
	case policy.Deny:
		return tool.Result{}, fmt.Errorf("the rule %s denies it", verdict.Rule)
	case policy.Ask:
		return tool.Result{}, errors.New("reading it needs an approval")
	}
	if room <= 0 {
		return tool.Result{}, errNoRoom
	}
	result, err := action.Run(ctx)
	if err != nil || len(result.Media) > 0 {
		return tool.Result{}, err
	}
	if len(result.Text) <= room {
		return result, nil
	}
	end := strings.LastIndexByte(result.Text[:room], '\n')
	if end < 0 {
		return tool.Result{}, errNoRoom
	}
	return tool.Result{Text: result.Text[:end] + "\n[There is more: use read for the rest.]"}, nil
}

var errNoRoom = errors.New("the message has no room left for it")
