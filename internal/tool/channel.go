package tool

import (
	"context"
	"encoding/json"
	"path/filepath"

	"agent/internal/channel"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

const sendSchema = `{"type":"object","properties":{
"channel":{"type":"string"},
"text":{"type":"string"},
"attachments":{"type":"array","items":{"type":"string"},"description":"Paths relative to the workspace"},
"destination":{"type":"string","description":"Leave out for this session"},
"thread_id":{"type":"string"},
"reply_to":{"type":"string"}
},"required":["channel"],"additionalProperties":false}`

// Channels returns channel_list and channel_send.
func Channels(env Env, d *channel.Dispatcher) []Tool {
	list := func(_ context.Context, call Call, _ struct{}) (*Action, error) {
		return &Action{
			Needs:   []policy.Access{{Tool: "channel_list"}},
			Preview: transcript.Preview{Title: "List the channels"},
			Run: func(context.Context) (Result, error) {
				text, err := json.Marshal(map[string]any{"destination": call.Origin.Session, "channels": d.Catalogue()})
				return Result{Text: string(text)}, err
			},
		}, nil
	}
	send := func(_ context.Context, call Call, req channel.Request) (*Action, error) {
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
		for _, name := range req.Attachments {
			path := filepath.ToSlash(filepath.Clean(name))
			paths = append(paths, path)
			action.Needs = append(action.Needs, policy.Access{Tool: "read", Subject: path, Workspace: filepath.ToSlash(env.Workspace)})
		}
		if env.Policy.Judge(action.Needs...).Effect == policy.Deny {
			// A denied file stays unread, or an error would tell its type and size.
			return &Action{Needs: action.Needs}, nil
		}
		msg, err := d.Prepare(req, call.Origin, call.Anchor)
		if err != nil {
			return nil, err
		}
		for i, file := range msg.Files {
			action.Preview.Files = append(action.Preview.Files,
				transcript.File{Name: paths[i], MediaType: file.Type, Size: int64(len(file.Data)), SHA256: store.Digest(file.Data)})
		}
		return action, nil
	}
	return []Tool{
		parallel(define("channel_list", `{"type":"object","properties":{},"additionalProperties":false}`, list)),
		define("channel_send", sendSchema, send),
	}
}

// Receipt is the result of the channel_send that made a delivery.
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
