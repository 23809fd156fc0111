package harness

import (
	"testing"

	"agent/internal/policy"
)

func TestYesApprovesEveryHostButThisMachineAndThoseThatAreDenied(t *testing.T) {
	rules, err := policy.New(nil, []string{"network(denied.test)"})
	if err != nil {
		t.Fatal(err)
	}
	r := &run{Agent: &Agent{Yes: true}, shared: &sharedState{}}
	r.shared.policy.Store(rules)
	for address, want := range map[string]struct{ asks, denied bool }{
		"registry.test:443": {}, "localhost:5432": {asks: true}, "denied.test:443": {denied: true},
	} {
		if grants, err := r.judgeHost(address); (grants != nil) != want.asks || (err != nil) != want.denied {
			t.Errorf("%s gives the grants %q and the error %v, want %+v", address, grants, err, want)
		}
	}
}
