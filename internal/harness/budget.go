package harness

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"

	"agent/internal/model"
	"agent/internal/transcript"
)

// Budget limits what one run may spend on requests, including those of its subagents, its retries and
// its compactions. A field that is zero sets no limit.
type Budget struct {
	// MaxCost is in US dollars.
	MaxCost float64
	// MaxTokens counts input and output together.
	MaxTokens int
}

// CheckBudget says why the Agent's Budget could not be kept, if it could not.
func (a *Agent) CheckBudget() error {
	if a.Budget.MaxCost > 0 && !a.Priced {
		return fmt.Errorf("--max-cost cannot be kept, because the price of %s is not known: set price under [models.%[1]q] in the config, or use --max-tokens", a.Name)
	}
	return nil
}

// spending is what a run and its subagents have spent of a Budget. A nil *spending has no limit.
type spending struct {
	Budget
	// stop cancels the run, so that no request or call of any of its agents goes on.
	stop context.CancelCauseFunc

	mu    sync.Mutex
	spent transcript.Usage
}

// withBudget calls work with a context that ends when the Budget is spent, and then returns that as the error.
func (r *run) withBudget(ctx context.Context, work func(context.Context) error) error {
	if r.Budget == (Budget{}) {
		return work(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.spending = &spending{Budget: r.Budget, stop: stop}
	err := work(ctx)
	if cause := context.Cause(ctx); transcript.CodeOf(cause) == transcript.BudgetError {
		return cause
	}
	return err
}

// charge counts a request that the server has answered, in whole or in part. streamed is the number of bytes
// that arrived. Where the server has reported no usage, as after a broken stream, the usage is estimated.
func (r *run) charge(req model.Request, reply model.Reply, streamed int) {
	if r.spending == nil {
		return
	}
	usage := reply.Usage
	if usage.InputTokens == 0 {
		usage.InputTokens = textTokens(req)
	}
	if usage.OutputTokens == 0 {
		usage.OutputTokens = max(streamed/bytesPerToken, tokens(transcript.Event{Body: transcript.Assistant{Text: reply.Text, Calls: reply.Calls}}))
	}
	r.spending.add(withCost(usage, r.Price))
}

// add stops the run if usage takes it over a limit. A run that ends exactly on the limit has kept it.
func (s *spending) add(usage transcript.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spent.Add(usage)
	s.stopIf(func(spent, limit float64) bool { return spent > limit })
}

// stopIfUsedUp stops the run if nothing is left for another request.
func (s *spending) stopIfUsedUp() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopIf(func(spent, limit float64) bool { return spent >= limit })
}

func (s *spending) stopIf(reached func(spent, limit float64) bool) {
	tokens := s.spent.InputTokens + s.spent.OutputTokens
	cost := math.Round(s.spent.Cost*1e9) / 1e9 // Without the error that adding floats leaves.
	var err error
	switch {
	case s.MaxCost > 0 && reached(cost, s.MaxCost):
		err = fmt.Errorf("stopped after spending %s of a budget of %s: raise --max-cost", dollars(cost), dollars(s.MaxCost))
	case s.MaxTokens > 0 && reached(float64(tokens), float64(s.MaxTokens)):
		err = fmt.Errorf("stopped after spending %d tokens of a budget of %d: raise --max-tokens", tokens, s.MaxTokens)
	default:
		return
	}
	s.stop(transcript.WithCode(transcript.BudgetError, err))
}

func dollars(amount float64) string {
	if cents := fmt.Sprintf("%.2f", amount); math.Round(amount*100)/100 == amount {
		return "$" + cents
	}
	return "$" + strconv.FormatFloat(amount, 'f', -1, 64)
}
