package acp

import (
	"context"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
)

// thread is a session that the editor has open.
type thread struct {
	id     sdk.SessionId
	agent  *agent
	engine *Engine
	held   session.Held
	// dir is the workspace, as the editor spells it.
	dir string
	// ctx ends, with the reason as its cause, when the thread closes or can no longer follow its session.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// feed belongs to the goroutine that follows the session.
	feed *feed

	mu sync.Mutex
	// sent is the last record that the editor has been told of.
	sent uint64
	// results holds the end of each of the editor's messages, by its ID, until the prompt takes it.
	results map[string]transcript.Result
	// progressed is closed and replaced when sent or results changes.
	progressed chan struct{}

	// advertising guards commands, which is the list that the editor has.
	advertising sync.Mutex
	commands    []session.SlashCommand
}

func newThread(a *agent, engine *Engine, held session.Held, dir string) *thread {
	t := &thread{
		id: sdk.SessionId(held.ID()), agent: a, engine: engine, held: held, dir: dir,
		results: map[string]transcript.Result{}, progressed: make(chan struct{}),
	}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	t.feed = newFeed(t)
	return t
}

// start sends the editor the session's updates, from when ready is closed.
func (t *thread) start(ready <-chan struct{}) {
	mode := t.held.Mode()
	for _, work := range []func(){t.follow, t.watchServers, func() { t.watchMode(mode) }} {
		t.spawn(func() {
			select {
			case <-ready:
				work()
			case <-t.ctx.Done():
			}
		})
	}
}

// spawn runs work in a goroutine that Serve waits for, unless the thread has ended.
func (t *thread) spawn(work func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		t.agent.workers.Go(work)
	}
}

func (t *thread) close() error {
	t.mu.Lock()
	t.cancel(context.Canceled)
	t.mu.Unlock()
	return t.engine.Close()
}

// send ignores a failure, since that ends the connection and so the thread.
func (t *thread) send(update sdk.SessionUpdate) {
	_ = t.agent.conn.SessionUpdate(t.ctx, sdk.SessionNotification{SessionId: t.id, Update: update})
}

func (t *thread) follow() {
	defer func() {
		if fault := recover(); fault != nil { // The other threads go on, and the engine is still closed in order.
			t.cancel(fmt.Errorf("internal error: %v", fault))
		}
	}()
	t.cancel(t.held.Follow(t.ctx, t.feed.loaded, func(e transcript.Event) error {
		t.feed.apply(e)
		t.progress(func() { t.sent = max(t.sent, e.Seq) })
		return nil
	}))
}

// progress makes a change that await may be waiting for.
func (t *thread) progress(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.progressed)
	t.progressed = make(chan struct{})
}

// await waits until done, which is called with t.mu held, returns true. It fails if the thread ends first.
func (t *thread) await(done func() bool) error {
	for {
		t.mu.Lock()
		finished, progressed := done(), t.progressed
		t.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-progressed:
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		}
	}
}

// watchServers starts the MCP servers, and keeps the editor's list of commands up to date with their prompts.
func (t *thread) watchServers() {
	t.advertiseCommands()
	if agent, _ := session.Call(t.ctx, t.held, session.ReadAgent{}); !agent.UsesMCP {
		return
	}
	for {
		servers, err := session.Call(t.ctx, t.held, session.ReadServers{})
		if err != nil {
			return
		}
		t.advertiseCommands()
		select {
		case <-servers.Changed:
		case <-t.ctx.Done():
			return
		}
	}
}

// compactCommand is the one slash command that is not a message.
var compactCommand = session.SlashCommand{Name: "compact", Description: "Replace the conversation with a summary", Hint: "[FOCUS]"}

// advertiseCommands sends the list of slash commands, unless the editor has that very list.
func (t *thread) advertiseCommands() {
	t.advertising.Lock()
	defer t.advertising.Unlock()
	found, err := session.Call(t.ctx, t.held, session.ReadSlashCommands{})
	list := slices.DeleteFunc(slices.Clone(found.List), func(c session.SlashCommand) bool { return c.Name == compactCommand.Name })
	list = append(list, compactCommand)
	if err != nil || slices.Equal(list, t.commands) {
		return
	}
	t.commands = list
	update := &sdk.SessionAvailableCommandsUpdate{}
	for _, c := range list {
		command := sdk.AvailableCommand{Name: c.Name, Description: transcript.Line(c.Description)}
		if c.Hint != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: transcript.Line(c.Hint)}}
		}
		update.AvailableCommands = append(update.AvailableCommands, command)
	}
	t.send(sdk.SessionUpdate{AvailableCommandsUpdate: update})
}
