package harness

import (
	"context"
	"fmt"
	"net"
	"strings"

	"agent/internal/policy"
	"agent/internal/tool"
)

// runPage runs a call that opens a page in a browser. In every mode, the page connects as a sandboxed command would.
// blocked is set if the page's server needed an approval that nobody was there to give.
func (r *run) runPage(ctx context.Context, c *toolCall) (result tool.Result, blocked bool, err error) {
	page := c.action.Page
	_, serverPort, _ := net.SplitHostPort(page.Server)
	// A rule or an approval for the call covers its server. Auto mode alone covers only the session's own servers.
	serverAllowed := c.verdict.mode != policy.Auto || r.shared.rules().Judge(c.needs...).Effect == policy.Allow
	asker := hostAsker{page: c.action.Preview.Text, anchor: c.result.Anchor, mayAsk: true, questions: newHostQuestions(ctx)}
	defer asker.questions.close()

	dial, release, err := r.sandbox().Dialer(func(ctx context.Context, address string) error {
		grants, err := r.judgeHost(address)
		switch {
		case err != nil || grants == nil:
			return err
		case address != "localhost:"+serverPort:
			// A page may name any number of hosts, and is worth seeing without them, so the user is not asked.
			return fmt.Errorf("the user can allow it with the rule %s", strings.Join(grants, " and "))
		case serverAllowed:
			return nil
		}
		return r.allowHost(ctx, asker, address)
	})
	if err != nil {
		return result, false, err
	}
	defer release()
	page.Dial = dial
	result, err = c.action.Run(ctx)
	return result, asker.questions.blocked.Load(), err
}
