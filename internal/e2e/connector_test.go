//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

// ConnectExample configures the example of the docs as the connector folder.
func (w *world) ConnectExample(flag string) {
	w.t.Helper()
	w.Write("example.py", contentOf(w.t, "../../docs/connector-example.py"))
	w.Configure(fmt.Sprintf("[connectors.folder]\ncommand = [%q, 'example.py', %q]\n", need.Program(w.t, "python3"), flag))
}

// AwaitFile waits until a file of the workspace holds exactly want.
func (w *world) AwaitFile(name, want string) {
	w.t.Helper()
	eventually(w.t, func() string {
		if got, _ := os.ReadFile(filepath.Join(w.dir, name)); string(got) != want {
			return fmt.Sprintf("%s holds %q, not %q", name, got, want)
		}
		return ""
	})
}

func TestTheExampleConnectorSendsAndActsWithAndWithoutADescriptor(t *testing.T) {
	t.Parallel()
	for flag, fields := range map[string]string{"": `"actions"`, "--describe": `"content_capabilities":{"receive":{"via":"listen"`} {
		send := args{"channel": "folder", "destination": "ann", "text": "Lunch?"}
		act := func(topic any) args {
			return args{"channel": "folder", "action": "set_topic", "arguments": args{"topic": topic}}
		}
		w := newWorld(t, model.Calls("channel_send", send).Says("Denied.").
			Calls("channel_list", nil).And("channel_send", send).And("channel_action", act("food")).And("channel_action", act(7)).
			And("channel_send", args{"channel": "folder", "destination": "ann", "text": "See", "attachments": []string{"a.png"}}).Says("Done."))
		w.ConnectExample(flag)
		w.Write("a.png", picture(4))
		w.Write("chat/ann/1.txt", []byte("unheard"))
		w.Start("send", "go").Exits(3)
		w.Run("send", "--yes", "go")
		w.ModelGot(`"name":"folder","capabilities":["receive","send_text"],`+fields, "The topic is set.", "do not fit the schema", "takes no files")
		w.AwaitFile("chat/ann/replies.log", "Lunch?\n")
		w.AwaitFile("chat/topic", "food")
		w.AwaitFile("chat/ann/1.txt", "unheard")
	}
}

func TestAConnectorsMessageIsAnsweredOnceAcrossListeners(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two."))
	w.ConnectExample("")
	first := w.Start("companion", "--no-open")
	w.Write("chat/ann/1.txt", []byte("hello"))
	w.AwaitFile("chat/ann/replies.log", "One.\n")
	w.AwaitFile("chat/ann/1.taken", "hello")
	w.Start("companion", "--no-open").Prints("Serving")
	first.Signal(syscall.SIGINT).Exits(0)

	check(t, os.Rename(filepath.Join(w.dir, "chat/ann/1.taken"), filepath.Join(w.dir, "chat/ann/1.txt")))
	w.Write("chat/ann/2.txt", []byte("more"))
	w.AwaitFile("chat/ann/replies.log", "One.\nTwo.\n")
	requests := w.model.Requests()
	equal(t, "the number of requests", len(requests), 2)
	equal(t, "the last message", strings.Contains(requests[1].Last().Text, "more"), true)
}

func TestAConnectorsPeopleApproveItsCallsAndItEndsWithAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "echo yes > made"}).Says("Made."))
	w.Write("room.sh", []byte(`echo $$ > room.pid
echo '{"type":"hello","protocol":1,"name":"room","capabilities":["receive","send_text","approvals"]}'
while read -r line; do case $line in
*'"listen"'*) echo '{"type":"message","id":"1","conversation":"ann","text":"make it"}';;
*'"type":"approval"'*) id=${line#*'"id":'}; id=${id%%,*}
	echo '{"type":"decision","id":'$id',"conversation":"bob","allow":false}'
	echo '{"type":"decision","id":'$id',"conversation":"ann","allow":true}';;
*'"send"'*) sleep 300;;
esac; done`))
	w.Configure("[connectors.room]\ncommand = ['sh', 'room.sh']\nprofile = 'build'\napprovals = true\n")
	serving := w.Start("companion", "--no-open")
	w.AwaitFile("made", "yes\n")
	serving.Kill()
	waitUntilGone(t, w.ServerPID("room"))
}

func TestABrokenConnectorIsReportedAndCostsNothingElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Fine."))
	w.Configure("[connectors.gone]\ncommand = ['./gone']\n[connectors.room]\ncommand = ['sh', '-c', 'echo no token >&2; exit 3']\n")
	const problem = "connector room: it ended with exit status 3; stderr: no token"
	w.Run("send", "hi").Prints("Fine.", problem, "connector gone: cannot start")
	w.Run("doctor").Prints("gone: cannot start: ./gone is missing")
	w.Start("companion", "--no-open").Prints(problem).Signal(syscall.SIGINT).Exits(0)
}
