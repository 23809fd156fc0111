//go:build linux

package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	model "agent/internal/model/modeltest"
)

// goal is an upper bound on one figure if it is absolute, and otherwise on the figure's ratio to
// the better of Codex's and pi's.
type goal struct {
	figure   string
	most     float64
	absolute bool
}

// BenchmarkPeers measures the product beside its peers, and prints the table of docs/performance.md.
// `just bench` runs it. If AGENT_BENCH_BASELINE is the absolute path of another build of the product,
// that is measured too. With -short, each figure is of one run.
func BenchmarkPeers(b *testing.B) {
	// The line is one delta, since Crush may exit before it has printed the last of several.
	all, oneLine := contenders(b), model.Step{Text: "One line.", Deltas: 1}
	table := tableHead(b, all)
	for _, work := range []struct {
		name        string
		runs, reads int
		reply       model.Step
		measure     func(entrant) []float64
		goals       []goal
	}{
		{"OneLine", 5, 0, oneLine, headless, []goal{{figure: "Headless turn, one line: CPU ms", most: 0.2}, {figure: "Headless turn, one line: MiB", most: 0.3}}},
		{"Reads", 5, 20, oneLine, headless, []goal{{figure: "Headless turn, 20 reads: CPU ms", most: 0.08}}},
		{"Launch", 5, 0, oneLine, launch, []goal{{figure: "TUI launch until typing echoes: ms", most: 0.1}}},
		{"Stream", 1, 0, longReply(), stream, []goal{{figure: "TUI, 20,000 deltas over 10 s: CPU ms", most: 0.15}, {figure: "TUI, 20,000 deltas over 10 s: MiB", most: 0.25}}},
		{"Idle", 1, 0, oneLine, idle, []goal{{figure: "TUI idle for 5 s: CPU ms", most: 1, absolute: true}}},
	} {
		if testing.Short() {
			work.runs = 1
		}
		rows := ""
		b.Run(work.name, func(b *testing.B) {
			var entrants []entrant
			for _, c := range all {
				entrants = append(entrants, c.enter(b, work.reads, work.reply))
			}
			// They take turns, so that a busy moment falls on all alike.
			samples := make([][][]float64, len(all))
			for range work.runs {
				for i, e := range entrants {
					samples[i] = append(samples[i], work.measure(e))
				}
			}
			rows = ""
			for figure, goal := range work.goals {
				rows += goal.row(all, medians(samples, figure))
			}
		})
		table += rows
	}
	fmt.Printf("\n%s\n", table)
}

// medians gives each contender's median of one figure.
func medians(samples [][][]float64, figure int) (each []float64) {
	for _, runs := range samples {
		var values []float64
		for _, run := range runs {
			values = append(values, run[figure])
		}
		slices.Sort(values)
		each = append(each, values[len(values)/2])
	}
	return each
}

func tableHead(b *testing.B, all []contender) string {
	var figures, ratios []string
	for _, c := range all[1:] {
		figures = append(figures, c.name+" "+c.version(b))
		if !c.setsGoals {
			ratios = append(ratios, "Ratio to "+c.name)
		}
	}
	cells := slices.Concat([]string{"Work", "agent"}, figures, ratios, []string{"Ratio to Codex or pi", "Goal", "Met"})
	return tableRow(cells) + "|" + strings.Repeat("---|", len(cells)) + "\n"
}

// tableRow leaves the cell of a figure that was not measured empty.
func tableRow(cells []string) string {
	return "| " + strings.ReplaceAll(strings.Join(cells, " | "), "NaN", "") + " |\n"
}

// row compares the product's figure, which is the first, with those of the other contenders.
func (g goal) row(all []contender, figures []float64) string {
	cells, ours := []string{g.figure}, figures[0]
	for _, figure := range figures {
		cells = append(cells, fmt.Sprintf("%.1f", figure))
	}
	var toBeat []float64
	for i := 1; i < len(all); i++ {
		switch {
		case all[i].setsGoals:
			toBeat = append(toBeat, figures[i])
		case g.absolute:
			cells = append(cells, "")
		default:
			cells = append(cells, fmt.Sprintf("%.3f", ours/figures[i]))
		}
	}
	met := map[bool]string{true: "yes", false: "no"}
	switch {
	case g.absolute:
		return tableRow(append(cells, "", fmt.Sprint("under ", g.most), met[ours < g.most]))
	case toBeat == nil:
		return tableRow(append(cells, "", fmt.Sprint(g.most), "unknown"))
	}
	ratio := ours / slices.Min(toBeat)
	return tableRow(append(cells, fmt.Sprintf("%.3f", ratio), fmt.Sprint(g.most), met[ratio <= g.most]))
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// headless gives the CPU time and the memory of one turn in a new session.
func headless(e entrant) []float64 {
	p, peak := start(e.t, e.command(append(e.headless, "go")...)), 0.0
	for began, running := time.Now(), true; running && time.Since(began) < patience; {
		select {
		case <-p.ended:
			running = false
		case <-time.After(time.Millisecond + time.Since(began)/100): // looking costs CPU too
			peak = max(peak, treeMiB(p.command.Process.Pid))
		}
	}
	if !strings.Contains(p.Exits(0).Stdout.String(), "One line.") {
		e.t.Fatalf("%s did not finish the turn:\n%s%s", e.name, &p.Stdout, &p.Stderr)
	}
	return []float64{milliseconds(p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()), peak}
}

// launch gives the time until typing echoes.
func launch(e entrant) []float64 {
	began := time.Now()
	term := startOnPTY(e.t, e.command()).Echoes()
	defer term.Close()
	return []float64{milliseconds(time.Since(began))}
}

// lastLetter ends longReply, and is nowhere else on a screen.
const lastLetter = 'Ω'

// longReply is 89 KB of markdown, with prose, lists, code and tables.
func longReply() model.Step {
	var text strings.Builder
	for i := 1; text.Len() < 89_000; i++ {
		fmt.Fprintf(&text, "## Step %d\n\nThe **parser** reads `input[%[1]d]` one token at a time, and hands each to the *checker*, "+
			"which keeps the names that are in scope and reports the first one that it cannot find.\n\n"+
			"- Read the header\n- Check its length against %[1]d\n- Store the rest\n\n"+
			"```go\nfunc step%[1]d(input []byte) (int, error) {\n\tif len(input) < %[1]d {\n\t\treturn 0, errors.New(\"too short\")\n\t}\n\treturn len(input), nil\n}\n```\n\n"+
			"| Case | Result |\n|---|---|\n| short | an error |\n| long | %[1]d |\n\n", i)
	}
	return model.Step{Text: text.String() + "The end: " + string(lastLetter) + "\n", Deltas: 20_000, Over: 10 * time.Second}
}

// stream gives the CPU time from Enter until longReply is on the screen, and the memory by then.
func stream(e entrant) []float64 {
	if e.skipsStream {
		return []float64{math.NaN(), math.NaN()}
	}
	term := startOnPTY(e.t, e.command()).Echoes()
	defer term.Close()
	time.Sleep(500 * time.Millisecond) // an Enter straight after other keys is taken for part of a paste
	before := treeCPU(term.Pid())
	term.Type("\r")
	term.Await(lastLetter, func() { time.Sleep(20 * time.Millisecond) })
	return []float64{milliseconds(treeCPU(term.Pid()) - before), treeMiB(term.Pid())}
}

// idle gives the CPU time at a prompt, once the start is over.
func idle(e entrant) []float64 {
	term := startOnPTY(e.t, e.command()).Echoes()
	defer term.Close()
	time.Sleep(2 * time.Second)
	before := treeCPU(term.Pid())
	time.Sleep(5 * time.Second)
	return []float64{milliseconds(treeCPU(term.Pid()) - before)}
}
