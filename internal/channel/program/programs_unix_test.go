//go:build unix

package program

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/media"
)

const patience = time.Minute

// What the scripts have in common: hello CAPABILITIES, take (a line, into the file got) and answer FIELDS.
const prelude = `echo $$ > pid
hello() { echo '{"type":"hello","protocol":1,"name":"room","capabilities":['"$1"']}'; }
take() { read -r line && printf '%s\n' "$line" >> got; }
answer() { id=${line#*'"id":"'}; echo '{"type":"result","id":"'"${id%%'"'*}"'"'"$1"'}'; }
message() { echo '{"type":"message","id":"'$1'","conversation":"ann","text":"hi"}'; }
`

// rig runs a shell script as the connector room, and is its inbox.
type rig struct {
	*testing.T
	*Programs
	dir   string
	heard chan string
}

func start(t *testing.T, script string, edits ...func(*config.Connector, *Options)) *rig {
	r := &rig{T: t, dir: t.TempDir(), heard: make(chan string)}
	c := config.Connector{Name: "room", Command: []string{"sh", "-c", prelude + script}, Env: []string{"TOKEN=dummy-secret"}}
	o := Options{Workspace: r.dir, DataDir: r.dir, Environ: []string{"PATH=" + os.Getenv("PATH")}, Wait: patience}
	for _, edit := range edits {
		edit(&c, &o)
	}
	r.Programs = New([]config.Connector{c}, o)
	t.Cleanup(r.Close)
	return r
}

func impatient(_ *config.Connector, o *Options) { o.Timeout = time.Second }

func (r *rig) tell(ctx context.Context, text string) error {
	select {
	case r.heard <- text:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *rig) Receive(ctx context.Context, msg channel.Incoming) (string, error) {
	return "", r.tell(ctx, msg.Connector+" "+msg.Conversation+" "+msg.ID)
}

func (r *rig) Approve(ctx context.Context, from channel.Address, id string, allow bool) error {
	return r.tell(ctx, fmt.Sprint(from, " ", id, " ", allow))
}

func (r *rig) CatchUp(context.Context, string, map[string]map[string]string) {}

func (r *rig) hears(want string) {
	r.Helper()
	select {
	case got := <-r.heard:
		if got != want {
			r.Fatalf("the inbox got %q, not %q", got, want)
		}
	case <-time.After(patience):
		r.Fatalf("the inbox never got %q", want)
	}
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

func (r *rig) got() string      { return r.file("got") }
func (r *rig) problems() string { return fmt.Sprint(r.Problems()) }

func (r *rig) shows(read func() string, want string) {
	r.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(read(), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("no %q in %.2000q", want, read())
		}
	}
}

func (r *rig) room() channel.Connector {
	r.Helper()
	connectors := r.Connectors(r.Context())
	if len(connectors) != 1 {
		r.Fatal(r.problems())
	}
	return connectors[0]
}

func (r *rig) send(text string) error {
	return r.room().Send(r.Context(), channel.Request{Destination: "ann", Text: text}, nil)
}

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Fatalf("the error is %v, not %q", err, want)
	}
}

func TestAProgramThatMisbehavesIsAProblemAndLeavesNothing(t *testing.T) {
	for script, want := range map[string]string{
		`echo "bad token $TOKEN" >&2; exit 3`: "it ended with exit status 3; stderr: bad token [hidden]",
		`trap '' TERM; sleep 300`:             "did not say hello in 1s",
		`yes invalid`:                         "1000 lines in a row that made no sense; it printed what is not of the protocol: invalid",
		`cat /dev/zero`:                       "a message of over 1.0 MiB",
		`yes flood >&2`:                       "did not say hello in 1s; stderr: flood",
		`hello '"fly"'; cat`:                  `its hello is refused: the capability "fly"`,
		`echo banner; hello; printf 'oops\033[2J\n'; cat`: "a line is skipped, since it is not a JSON object: oops",
		`hello; while :; do message 1; done`:              "did not read its input for 1s",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r := start(t, script, impatient)
			r.Connectors(t.Context())
			r.shows(r.problems, want)
			if strings.Contains(r.problems(), "\x1b") {
				t.Errorf("%q is not printable", r.problems())
			}
			r.Close()
			if pid, _ := strconv.Atoi(strings.TrimSpace(r.file("pid"))); pid > 0 && syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d still runs", pid)
			}
		})
	}
}

func TestAProgramThatCannotStartIsAProblem(t *testing.T) {
	for want, edit := range map[string]func(*config.Connector, *Options){
		"is not on the PATH":         func(c *config.Connector, _ *Options) { c.Command = []string{"no-such-connector"} },
		"web: its name is that of a": func(c *config.Connector, _ *Options) { c.Name = "web" },
		"builtin.x: its name is":     func(c *config.Connector, _ *Options) { c.Name = "builtin.x" },
		"X is not set":               func(c *config.Connector, _ *Options) { c.Problem = "X is not set" },
		"has not said hello in 1ms":  func(_ *config.Connector, o *Options) { o.Wait = time.Millisecond },
	} {
		r := start(t, "cat", edit)
		if connectors := r.Connectors(t.Context()); len(connectors) > 0 || !strings.Contains(r.problems(), want) {
			t.Errorf("got %v and %s, not %q", connectors, r.problems(), want)
		}
	}
}

func TestASendAndAnActionCarryEverything(t *testing.T) {
	r := start(t, `hello '"send_text","send_files"'; take; answer; take; answer ',"text":"pinned"'; take; answer ',"error":"no '$TOKEN'"'; cat`)
	req := channel.Request{Destination: "ann", Text: "a\nb", ThreadID: "t", ReplyTo: "r", Attachments: []string{"a.png"}}
	if err := r.room().Send(t.Context(), req, []media.File{{Name: "a.png", Type: "image/png", Data: []byte("png")}}); err != nil {
		t.Fatal(err)
	}
	r.shows(r.got, `"conversation":"ann","text":"a\nb","thread_id":"t","reply_to":"r","files":[{"name":"a.png","media_type":"image/png","data":"cG5n"}]}`)
	result, err := r.room().(channel.Actor).Act(t.Context(), "ann", "pin", json.RawMessage("{\n\"id\": 9007199254740993}"))
	if result != "pinned" || err != nil {
		t.Fatal(result, err)
	}
	r.shows(r.got, `"conversation":"ann","action":"pin","arguments":{"id":9007199254740993}}`)
	r.fails(r.send("x"), "room says that the send failed: no [hidden]")
}

func TestWhatIsNotDeclaredIsRefusedWhole(t *testing.T) {
	r := start(t, `hello '"send_text"'; cat`)
	r.fails(r.room().Check(channel.Request{Destination: "ann", Text: "see", Attachments: []string{"a.png"}}), "takes no files")
	r.fails(start(t, `hello; cat`).send("hi"), "takes no text")
}

func TestACallWithNoResultIsUnknownAndIsNotRepeatedAfterTheRestart(t *testing.T) {
	t.Parallel()
	// The same limit is on the program's start, so it cannot be short.
	for mishap, timeout := range map[string]time.Duration{"exit 1": time.Minute, "sleep 300": 10 * time.Second} {
		r := start(t, `hello '"send_text"'; while take; do case $line in *first*) `+mishap+`;; esac; answer; done`,
			func(_ *config.Connector, o *Options) { o.Timeout = timeout })
		r.fails(r.send("first"), "the outcome is unknown")
		if err := r.send("second"); err != nil || strings.Count(r.got(), "first") != 1 {
			t.Fatal(err, r.got())
		}
	}
}

func TestAnInterruptedCallIsUnknown(t *testing.T) {
	r := start(t, `hello '"send_text"'; take; cat`)
	ctx, cancel := context.WithCancel(t.Context())
	room, sent := r.room(), make(chan error)
	go func() { sent <- room.Send(ctx, channel.Request{Destination: "ann", Text: "hi"}, nil) }()
	r.shows(r.got, "hi")
	cancel()
	r.fails(<-sent, "the outcome is unknown")
}

func TestAFloodIsBoundedKeepsItsOrderAndDelaysNoResult(t *testing.T) {
	r := start(t, `hello '"receive","send_text"'; take; for i in $(seq 200); do message $i; done
		while take; do case $line in *'"send"'*) answer;; esac; done`)
	r.Listen(r, nil)
	r.shows(r.got, `"id":"200","conversation":"ann","error":"64 messages are waiting already","retry":true}`)
	if err := r.send("still here"); err != nil || strings.Contains(r.got(), `"id":"1",`) {
		t.Fatalf("%v, or a message was acknowledged before it was taken:\n%s", err, r.got())
	}
	for i := 1; i <= 20; i++ {
		r.hears(fmt.Sprint("room ann ", i))
	}
	r.shows(r.got, `{"type":"ack","id":"20","conversation":"ann"}`)
}

func TestInvalidLinesShortOfTheLimitAreSkipped(t *testing.T) {
	r := start(t, `invalid() { yes invalid | head -n 999; }; invalid; hello '"receive"'; take; invalid; message 1; invalid; message 2; cat > /dev/null`)
	r.Listen(r, nil)
	r.hears("room ann 1")
	r.hears("room ann 2")
}

func TestOneProcessListensAndAnotherTakesOver(t *testing.T) {
	const script = `hello '"receive"'; while take; do case $line in *'"listen"'*) message 1;; esac; done`
	first := start(t, script)
	first.Listen(first, nil)
	first.hears("room ann 1")
	second := start(t, strings.Replace(script, "while", "message early; while", 1), func(_ *config.Connector, o *Options) { o.DataDir = first.dir })
	second.Listen(second, nil)
	second.shows(second.got, `has not been told to listen","retry":true`)
	first.Close()
	second.hears("room ann 1")
}

func TestApprovalsNeedBothTheOwnerAndTheProgram(t *testing.T) {
	for _, c := range []struct{ allowed, declared bool }{{true, true}, {true, false}, {false, true}} {
		capabilities := map[bool]string{true: `"receive","approvals"`, false: `"receive"`}[c.declared]
		r := start(t, `hello '`+capabilities+`'; take; echo '{"type":"decision","id":"a","conversation":"ann","allow":true}'; take; cat`,
			func(connector *config.Connector, _ *Options) { connector.Approvals = c.allowed })
		r.Listen(r, nil)
		if _, approves := r.room().(channel.Approver); approves != (c.allowed && c.declared) {
			t.Fatalf("with %+v, approving is %t", c, approves)
		} else if approves {
			r.hears("{room ann} a true")
		} else {
			r.shows(r.got, "approvals are not enabled")
		}
	}
}
