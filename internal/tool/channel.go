package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"agent/assets"
	"agent/internal/channel"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

const sendSchema = `{"type":"object","properties":{
"channel":{"type":"string"},
"text":{"type":"string"},
"attachments":{"type":"array","items":{"type":"string"},"description":"Paths of files in the workspace"},
"destination":{"type":"string","description":"Leave out for this session"},
"thread_id":{"type":"string","description":"Not for builtin channels"},
"reply_to":{"type":"string","description":"Not for builtin channels"}
},"required":["channel"],"additionalProperties":false}`

const actionSchema = `{"type":"object","properties":{
"channel":{"type":"string"},
"action":{"type":"string"},
"arguments":{"type":"object"}
},"required":["channel","action"],"additionalProperties":false}`

func channelListTool(env Env) Tool {
	t, d := Tool{Name: "channel_list", Effects: Reads | Sends, Parallel: true}, env.Channels
	return define(t, `{"type":"object","properties":{},"additionalProperties":false}`, func(_ context.Context, call Call, _ struct{}) (*Action, error) {
		return &Action{
			Needs:   []policy.Access{{Tool: t.Name, Harmless: true}},
			Preview: transcript.Preview{Title: "List the channels"},
			Run: func(context.Context) (Result, error) {
				text, err := json.Marshal(map[string]any{"destination": cmp.Or(d.Home().Conversation, call.Origin.Session), "channels": d.Catalogue()})
				return Result{Text: env.Bound(string(text))}, err
			},
		}, nil
	})
}

func channelSendTool(env Env) Tool {
	d, suggestFile := env.Channels, env.didYouMean
	t := define(Tool{Name: "channel_send", Effects: Reads | Sends}, sendSchema, func(ctx context.Context, call Call, req channel.Request) (*Action, error) {
		var msg channel.Message
		action := &Action{
			Needs:   []policy.Access{{Tool: "channel_send", Subject: req.Channel}},
			Preview: transcript.Preview{Title: "Send to " + req.Channel, Text: req.Text},
			Run: func(ctx context.Context) (Result, error) {
				delivery, err := d.Send(ctx, msg)
				if err != nil {
					return Result{}, err
				}
				return Result{Text: Receipt(delivery)}, nil
			},
		}
		var paths []string
		for i, name := range req.Attachments {
			req.Attachments[i] = env.relative(name)
			path := filepath.ToSlash(filepath.Clean(req.Attachments[i]))
			paths = append(paths, path)
			action.Needs = append(action.Needs, policy.Access{Tool: "read", Subject: path, Workspace: filepath.ToSlash(env.Workspace)})
		}
		if env.Policy.Judge(action.Needs...).Effect == policy.Deny {
			// A file that a rule denies is not opened, since an error could reveal its type and size.
			return &Action{Needs: action.Needs}, nil
		}
		msg, err := d.Prepare(req, call.Origin, call.Anchor)
		if missing, ok := errors.AsType[channel.NotInWorkspaceError](err); ok {
			return nil, fmt.Errorf("%w%s", err, suggestFile(ctx, missing.Path))
		}
		if err != nil {
			return nil, err
		}
		if msg.Destination != call.Origin.Session {
			action.Preview.Title += ", to " + msg.Destination
		}
		for i, file := range msg.Files {
			action.Preview.Files = append(action.Preview.Files,
				transcript.File{Name: paths[i], MediaType: file.Type, Size: int64(len(file.Data)), SHA256: store.Digest(file.Data)})
		}
		return action, nil
	})
	if owner := d.Home().Connector; owner != "" {
		t.Description = fmt.Sprintf(strings.TrimSpace(assets.Prompt("channel_send_outside")), owner)
		// A session that a channel owns is told no names of files, since it may have no tool that lists them.
		suggestFile = func(context.Context, string) string { return "" }
	}
	return t
}

func channelActionTool(env Env) Tool {
	t, d := Tool{Name: "channel_action", Effects: Writes | Sends}, env.Channels
	if !d.HasActions() {
		return Tool{}
	}
	return define(t, actionSchema, func(_ context.Context, call Call, args struct{ Channel, Action string }) (*Action, error) {
		// Validation has rounded large numbers, such as a chat's ID, so the raw arguments are passed on.
		var written map[string]json.RawMessage
		_ = json.Unmarshal(call.Arguments, &written)
		arguments := written["arguments"]
		if arguments == nil || string(arguments) == "null" {
			arguments = json.RawMessage("{}")
		}
		act, err := d.PrepareAction(args.Channel, args.Action, arguments)
		if err != nil {
			return nil, err
		}
		return &Action{
			Needs:   []policy.Access{{Tool: "channel_action", Subject: args.Channel + ":" + args.Action}},
			Preview: transcript.Preview{Title: args.Action + " on " + args.Channel, Text: string(arguments)},
			Run: func(ctx context.Context) (Result, error) {
				result, err := act(ctx)
				return Result{Text: env.Bound(result)}, err
			},
		}, nil
	})
}

// Receipt returns the result text of the channel_send call that made a delivery.
func Receipt(d transcript.Delivery) string {
	type file struct {
		Name      string `json:"name"`
		MediaType string `json:"media_type"`
		Size      int64  `json:"size"`
	}
	receipt := struct {
		Status  string `json:"status"`
		ID      string `json:"delivery_id"`
		Channel string `json:"channel"`
		Files   []file `json:"files,omitempty"`
	}{Status: "delivered", ID: d.ID, Channel: d.Channel}
	for _, f := range d.Files {
		receipt.Files = append(receipt.Files, file{f.Name, f.MediaType, f.Size})
	}
	text, _ := json.Marshal(receipt) // strings and numbers always marshal
	return string(text)
}
