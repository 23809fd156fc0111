package host

import (
	"context"
	"encoding/json"
	"io"

	"agent/internal/harness"
	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// All of this file has been replaced by package session.

type (
	Kind       = session.Kind
	OwnedError = session.OwnedError
	Unseen     = session.Background
)

const (
	Terminal  = session.Terminal
	Companion = session.Companion
	Headless  = session.Headless
	MaxPrompt = session.MaxPrompt
)

var (
	ErrOrphaned  = session.ErrOrphaned
	CheckContent = session.CheckContent
	Callback     = session.Callback
	bg           = context.Background()
)

type Session struct{ held }

func (h *Host) Create(ctx context.Context) (*Session, error) { return h.ClaimNext(ctx, "", nil) }
func (h *Host) Claim(ctx context.Context, id string) (*Session, error) {
	return h.ClaimNext(ctx, id, nil)
}
func (h *Host) ClaimNext(ctx context.Context, id string, waiting func(*OwnedError)) (*Session, error) {
	s, err := h.Open(ctx, session.Open{ID: id, OnWait: waiting})
	if err != nil {
		return nil, err
	}
	return &Session{s.(held)}, nil
}
func (h *Host) Fork(ctx context.Context, id string) (*Session, error) {
	id, err := session.Call(ctx, h.Session(id), session.Fork{})
	if err != nil {
		return nil, err
	}
	return h.Claim(ctx, id)
}
func (h *Host) Unseen() []Unseen    { return h.Background() }
func (h *Host) Workspace() string   { return h.store().Workspace() }
func (h *Host) Runs(id string) bool { _, owned := h.ownedInfo(id); return owned }
func (h *Host) OtherApprovals(ctx context.Context, shown string, each func(string, *transcript.Approval)) {
	var last *transcript.Approval
	h.WatchWaiting(ctx, shown, func(w session.Waiting) {
		if w.Approval != last {
			each(w.ApprovalSession, w.Approval)
		}
		last = w.Approval
	})
}
func (h *Host) OtherQuestions(ctx context.Context, shown string, each func(string, *transcript.Question)) {
	var last *transcript.Question
	h.WatchWaiting(ctx, shown, func(w session.Waiting) {
		if w.Question != last {
			each(w.QuestionSession, w.Question)
		}
		last = w.Question
	})
}
func (h *Host) Follow(ctx context.Context, id string, after uint64, each func(transcript.Event) error) error {
	return h.Session(id).Follow(ctx, after, each)
}
func (h *Host) Backlog(ctx context.Context, id string) ([]transcript.Event, error) {
	return session.Call(ctx, h.Session(id), session.ReadAll{})
}
func (h *Host) Await(ctx context.Context, id string, r session.Receipt, each func(transcript.Event) error) (transcript.Result, error) {
	return session.Call(ctx, h.Session(id), session.Await{Receipt: r, Each: each})
}
func (h *Host) Submit(ctx context.Context, id string, c session.Submit) (session.Receipt, error) {
	return session.Call(ctx, h.Session(id), c)
}
func (h *Host) Deliver(ctx context.Context, id string, c session.Deliver) (transcript.Event, error) {
	return session.Call(ctx, h.Session(id), c)
}
func (h *Host) Stop(ctx context.Context, id string, c session.Stop) error {
	return session.Do(ctx, h.Session(id), c)
}
func (h *Host) Answer(ctx context.Context, id string, c session.Answer) error {
	return session.Do(ctx, h.Session(id), c)
}
func (h *Host) Note(ctx context.Context, id string, c session.Note) error {
	return session.Do(ctx, h.Session(id), c)
}
func (h *Host) Update(ctx context.Context, id string, c session.Update) error {
	return session.Do(ctx, h.Session(id), c)
}
func (h *Host) Purge(ctx context.Context, id string) error {
	return session.Do(ctx, h.Session(id), session.Purge{})
}
func (h *Host) Visible(ctx context.Context, id string) error {
	return session.Do(ctx, h.Session(id), session.CheckVisible{})
}
func (h *Host) Decide(ctx context.Context, id string, d transcript.Decision) error {
	return session.Do(ctx, h.Session(id), session.Decide{ApprovalID: d.ID, Choice: d.Choice, Message: d.Message})
}
func (h *Host) Asset(ctx context.Context, id, file string) (media.File, error) {
	return session.Call(ctx, h.Session(id), session.ReadAsset{FileID: file})
}
func (h *Host) Snapshot(ctx context.Context, id string) (io.ReadCloser, error) {
	return session.Call(ctx, h.Session(id), session.Snapshot{})
}
func (h *Host) Deliveries(ctx context.Context, id string) ([]transcript.Delivery, error) {
	return session.Call(ctx, h.Session(id), session.ReadDeliveries{})
}
func (h *Host) Span(ctx context.Context, id string, before uint64, entries int) (transcript.Span, error) {
	return session.Call(ctx, h.Session(id), session.ReadSpan{Before: before, Entries: uint64(entries)})
}
func (h *Host) Spending(ctx context.Context, id string, through uint64) (store.Spending, error) {
	s, err := session.Call(ctx, h.Session(id), session.ReadSpending{Through: through})
	return store.Spending(s), err
}

func (s *Session) Info() store.Info  { return s.claimed.info() }
func (s *Session) Mode() policy.Mode { return s.claimed.currentMode() }
func (s *Session) SetMode(m policy.Mode) {
	_ = session.Do(bg, s, session.SetMode{Mode: session.Mode(m.String())})
}
func (s *Session) Agent() (*harness.Agent, error) { return s.claimed.role.agent() }
func (s *Session) Draft() string                  { return s.claimed.journal.Draft() }
func (s *Session) Folds() [][2]int                { return s.claimed.journal.Folds() }
func (s *Session) SaveDraft(text string, folds ...[2]int) {
	s.claimed.journal.SaveDraft(text, folds...)
}
func (s *Session) Say(text string) error { return session.Do(bg, s, session.Say{Text: text}) }
func (s *Session) Steer(text string) error {
	return session.Do(bg, s, session.Say{Text: text, Steers: true})
}
func (s *Session) Shell(text string) error { return session.Do(bg, s, session.Shell{Command: text}) }
func (s *Session) Submit(c session.Submit) (session.Receipt, error) {
	c.Flags = nil
	return session.Call(bg, s, c)
}
func (s *Session) Asks(id string) bool {
	open, _ := session.Call(bg, s, session.IsOpen{ID: id})
	return open
}
func (s *Session) Decide(d transcript.Decision) error {
	return session.Do(bg, s, session.Decide{ApprovalID: d.ID, Choice: d.Choice, Message: d.Message})
}
func (s *Session) Answer(id string, answer json.RawMessage) error {
	return session.Do(bg, s, session.Answer{QuestionID: id, Answer: answer, Source: transcript.FromTerminal})
}
func (s *Session) Grants() ([]string, error)  { return s.claimed.journal.Grants() }
func (s *Session) Revoke(rule string) error   { return session.Do(bg, s, session.Revoke{Rule: rule}) }
func (s *Session) Attach(path string) error   { return session.Do(bg, s, session.Attach{Path: path}) }
func (s *Session) Detach(id string) error     { return session.Do(bg, s, session.Detach{FileID: id}) }
func (s *Session) Remember(text string) error { return session.Do(bg, s, session.Remember{Text: text}) }
func (s *Session) History() []string          { return s.claimed.workspace.Store.History() }
func (s *Session) Paths(ctx context.Context, limit int) ([]string, bool, error) {
	p, err := session.Call(ctx, s, session.ReadPaths{Limit: limit})
	return p.Paths, p.Complete, err
}
func (s *Session) TakeBack(id string) (string, error) {
	return session.Call(bg, s, session.TakeBack{MessageID: id})
}
func (s *Session) Requeue(id string, steers bool) error {
	return session.Do(bg, s, session.Requeue{MessageID: id, Steers: steers})
}
func (s *Session) Withdraw(id string) error {
	return session.Do(bg, s, session.Withdraw{MessageID: id})
}
func (s *Session) Resume() error                     { return session.Do(bg, s, session.Resume{}) }
func (s *Session) Interrupt()                        { _ = session.Do(bg, s, session.Stop{}) }
func (s *Session) Compact(ctx context.Context) error { return session.Do(ctx, s, session.Compact{}) }
func (s *Session) Choose(c transcript.Setting) error {
	return session.Do(bg, s, session.Choose{Setting: c})
}
func (s *Session) Prompts() ([]transcript.Event, error) {
	return session.Call(bg, s, session.ReadPrompts{})
}
func (s *Session) Revisions(from uint64) ([]harness.Revision, error) {
	agent, err := s.Agent()
	if err != nil {
		return nil, err
	}
	return harness.Revisions(s.claimed.journal, agent.Workspace, from)
}
func (s *Session) Rewind(r harness.Rewinding) (string, error) {
	return session.Call(bg, s, session.Rewind{To: r.To, Conversation: r.Conversation, Files: r.Files, Spare: r.Spare})
}

func (h *Host) Info(id string) (store.Info, error) { return h.storedInfo(id) }
func (h *Host) List() (infos []store.Info, err error) {
	listed, err := h.Sessions()
	for _, l := range listed {
		info, _ := h.storedInfo(l.ID)
		infos = append(infos, info)
	}
	return infos, err
}
