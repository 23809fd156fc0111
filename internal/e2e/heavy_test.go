//go:build linux

package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	model "agent/internal/model/modeltest"
)

// noisyPicture is a PNG of 1.4 MB that needs no smaller copy.
func noisyPicture(seed byte) []byte {
	noise := image.NewNRGBA(image.Rect(0, 0, 600, 583))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise.Pix)
	var encoded bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&encoded, noise)
	return encoded.Bytes()
}

// peakWhileReading has the model read the pictures in so many replies, and returns the
// last request and the process's peak resident size in MiB.
func peakWhileReading(t testing.TB, v vendor, pictures [][]byte, replies int) (model.Request, float64) {
	var names []string
	for i := range pictures {
		names = append(names, fmt.Sprint("picture", i))
	}
	var script model.Script
	for some := range slices.Chunk(names, (len(names)+replies-1)/replies) {
		script = script.Then(thinksAndReads("", some...))
	}
	w := newWorld(t, script.Hangs("Seen them."))
	w.Connect(v, w.model)
	for i, name := range names {
		w.Write(name, pictures[i])
	}
	run := w.Start("send", "--json", "-m", v.name(), "look").Prints(`"type":"delta"`)
	defer run.Kill()
	return w.LastRequest(), treeMiB(run.command.Process.Pid)
}

func noisyPictures() (pictures [][]byte) {
	for seed := range byte(17) {
		pictures = append(pictures, noisyPicture(seed))
	}
	return pictures
}

func TestSeventeenImagesTakeUnder200MiB(t *testing.T) {
	if hasRaceDetector() {
		t.Skip("the race detector has memory of its own; the adapters' test of allocation still runs")
	}
	t.Parallel()
	pictures := noisyPictures()
	for _, v := range vendors {
		t.Run(string(v.api), func(t *testing.T) {
			req, peak := peakWhileReading(t, v, pictures, 1)
			requireFiles(t, carriedBy(req).images, pictures...)
			if t.Logf("the peak is %.0f MiB", peak); peak > 200 {
				t.Fail()
			}
		})
	}
}

func TestBedrocksSignatureCoversTheImages(t *testing.T) {
	t.Parallel()
	w := cloudWorld(t, model.Says("A picture."))
	w.Write("a.png", noisyPicture(1))
	w.Setenv("AWS_ACCESS_KEY_ID=DUMMY", "AWS_SECRET_ACCESS_KEY=secret-of-aws", "AWS_REGION=eu-west-1",
		"ANTHROPIC_BEDROCK_BASE_URL="+w.model.BedrockFront(t, "eu-west-1", "secret-of-aws"))
	w.Run("send", "-m", "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", "--attach", "a.png", "look")
	requireFiles(t, w.LastRequest().Last().Images, noisyPicture(1))
}

func TestAnImageThatWouldBeSlowToDecodeIsRefusedByItsHeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("a.gif", []byte("GIF89a\x10\x27\x10\x27\x00\x00\x00;"))
	mentions(t, w.Start("send", "--attach", "a.gif", "look").Exits(2).Stderr.String(), "10000×10000", "over the limit of", "megapixels")
}

func TestAHugeCallIsRefusedWithItsLimitAndNotRecorded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, callsOnce(callOf("write", args{"path": "large.txt", "content": strings.Repeat("a", 5<<20)})))
	if size := len(w.Run("send", "--json", "--yes", "go").Stdout.String()); size > 1<<20 {
		t.Errorf("the events take %d bytes", size)
	}
	w.ModelGot("over the limit of 4.0 MiB")
}

func TestALargeMCPResultArrivesWholeByEveryTransport(t *testing.T) {
	t.Parallel()
	result := fmt.Sprintf(`{"content":[{"type":"text","text":"first words"},{"type":"image","mimeType":"image/png","data":%q}],`+
		`"structuredContent":{"rows":[%s0],"id":%s}}`, base64.StdEncoding.EncodeToString(picture(7)), strings.Repeat("1,", 1<<20), bigNumber)
	for _, transport := range []string{"stdio", "application/json", "text/event-stream"} {
		t.Run(transport, func(t *testing.T) {
			w := largeResultWorld(t, transport, result)
			w.Run("send", "--yes", "go")
			requireFiles(t, w.ModelGot("first words", "All of it is in", `,0],"id":`+bigNumber), picture(7))
		})
	}
}

// largeResultWorld has an MCP server whose tool gives result, by stdio or in an HTTP body of that type.
func largeResultWorld(t testing.TB, transport, result string) *world {
	w := newWorld(t, callsOnce(callOf("mcp__s__large", args{})))
	if transport == "stdio" {
		w.ServeTools(map[string]string{"large": "{}"})
		w.Write("result.json", []byte(result))
		w.Write("server.sh", []byte(strings.Replace(shellServer, `*'"name":"die"'*)`,
			`*'"name":"large"'*) printf '{"jsonrpc":"2.0","id":%s,"result":' "$id"; cat result.json; echo '}' ;;`+"\n"+`*'"name":"die"'*)`, 1)))
		return w
	}
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"large","inputSchema":{}}]}`,
		"tools/call": result,
	}
	format := `{"jsonrpc":"2.0","id":%s,"result":%s}`
	if transport == "text/event-stream" {
		format = "event: message\ndata: " + format + "\n\n"
	}
	url := model.Front(t, func(out http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		switch {
		case json.NewDecoder(r.Body).Decode(&request) != nil:
			out.WriteHeader(http.StatusMethodNotAllowed)
		case request.ID == nil:
			out.WriteHeader(http.StatusAccepted)
		default:
			out.Header().Set("Content-Type", transport)
			fmt.Fprintf(out, format, request.ID, results[request.Method])
		}
	})
	w.Configure(fmt.Sprintf("[mcp.s]\nurl = %q\nwait_seconds = 60\n", url))
	return w
}

// photo is a JPEG of about one bit a pixel.
func photo(width, height int) []byte {
	picture := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420)
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Y)
	for i, noise := range picture.Y {
		picture.Y[i] = byte(i%width*200/width) + noise%16
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, picture, nil)
	return encoded.Bytes()
}

func BenchmarkSeventeenImages(b *testing.B) {
	peak := func(v vendor, pictures [][]byte, replies int) func(*testing.B) {
		return func(b *testing.B) {
			var most float64
			for b.Loop() {
				_, peak := peakWhileReading(b, v, pictures, replies)
				most = max(most, peak)
			}
			b.ReportMetric(most, "peak-MiB")
		}
	}
	for _, v := range vendors {
		b.Run(string(v.api), peak(v, noisyPictures(), 3))
	}
	b.Run("photos", peak(vendors[3], slices.Repeat([][]byte{photo(4000, 3000)}, 17), 1))
}

// timeTurn runs a headless turn, and reports the process's own CPU time too.
func timeTurn(b *testing.B, w *world, args ...string) {
	var cpu time.Duration
	for b.Loop() {
		_ = os.Remove(filepath.Join(w.dir, "large.txt")) // A write needs it gone.
		run := w.Start(append([]string{"send", "--yes"}, args...)...)
		<-run.ended
		cpu += run.command.ProcessState.UserTime() + run.command.ProcessState.SystemTime()
		if !run.command.ProcessState.Success() {
			mentions(b, run.Stderr.String(), "over the limit")
			b.ReportMetric(1, "refused")
		}
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// callsOnce answers the prompt "go" with the call, and any other request with a word.
func callsOnce(call model.Call) model.Script {
	return model.Answers(func(req model.Request) model.Step {
		if req.Last().Text == "go" {
			return model.Step{Calls: []model.Call{call}}
		}
		return model.Step{Text: "Done."}
	})
}

func BenchmarkLargeAttachment(b *testing.B) {
	blank := func(picture image.Image) []byte {
		var encoded bytes.Buffer
		check(b, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture))
		return encoded.Bytes()
	}
	for name, file := range map[string]func() []byte{
		"100MP-PNG": func() []byte { return blank(image.NewGray(image.Rect(0, 0, 10_000, 10_000))) },
		"50MP-PNG":  func() []byte { return blank(image.NewNRGBA(image.Rect(0, 0, 8000, 6250))) },
		"50MP-JPEG": func() []byte { return photo(8000, 6250) },
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, model.Answers(parrots))
			w.Write("picture", file())
			timeTurn(b, w, "--attach", "picture", "look")
		})
	}
}

func BenchmarkLargeMCPResult(b *testing.B) {
	const size = 46 << 20
	const row = `{"id":12345,"name":"a row of data"},`
	sound := func() string {
		return `{"type":"audio","mimeType":"audio/wav","data":"` +
			base64.StdEncoding.EncodeToString(append([]byte("RIFF\x00\x00\x00\x00WAVEfmt "), make([]byte, 14<<20)...)) + `"}`
	}
	for name, result := range map[string]func() string{
		"text": func() string {
			return `{"content":[{"type":"text","text":"` + strings.Repeat(`a line of a log, of 32 bytes..\n`, size/32) + `"}]}`
		},
		"files": func() string { return `{"content":[` + sound() + "," + sound() + `]}` },
		"structured": func() string {
			return `{"content":[],"structuredContent":{"rows":[` + strings.Repeat(row, size/len(row)) + `{}]}}`
		},
	} {
		b.Run(name+"/stdio", func(b *testing.B) { timeTurn(b, largeResultWorld(b, "stdio", result()), "go") })
		b.Run(name+"/events", func(b *testing.B) { timeTurn(b, largeResultWorld(b, "text/event-stream", result()), "go") })
	}
}

// BenchmarkLargeWrite makes a call that is refused, and about the largest that is not.
func BenchmarkLargeWrite(b *testing.B) {
	for name, size := range map[string]int{"8MiB": 8 << 20, "3.8MiB": 38 << 20 / 10} {
		b.Run(name, func(b *testing.B) {
			var content strings.Builder
			for line := 0; content.Len() < size-100; line++ {
				fmt.Fprintf(&content, "line %d of a file that was generated\n", line)
			}
			timeTurn(b, newWorld(b, callsOnce(callOf("write", args{"path": "large.txt", "content": content.String()}))), "go")
		})
	}
}
