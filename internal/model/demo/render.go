package demo

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agent/assets"
)

// maxTimings is as many as the chart has room to label.
const maxTimings = 10

// timing holds one benchmark's times in milliseconds. Both are above 0.
type timing struct {
	name          string
	before, after float64
	// runs is how many times the benchmark counts.
	runs int
}

// saved returns the milliseconds that all of the benchmark's runs save. It is negative if they got slower.
func (t timing) saved() float64 { return (t.before - t.after) * float64(t.runs) }

func (t timing) change() string {
	switch {
	case t.after < t.before:
		return fmt.Sprintf("%.1f× faster", t.before/t.after)
	case t.after > t.before:
		return fmt.Sprintf("%.1f× slower", t.after/t.before)
	}
	return "no change"
}

// Render reads timings from a CSV file with the columns benchmark, before_ms, after_ms and, optionally, runs.
// It writes timings.png, timings.wav, savings.svg and workload.html into outDir, which it creates.
func Render(csvPath, outDir string) error {
	timings, err := readTimings(csvPath)
	if err != nil {
		return err
	}
	picture, err := chart(timings, filepath.Base(csvPath))
	if err != nil {
		return err
	}
	page, err := workloadPage(timings)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outDir, 0o777); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(outDir, "timings.png"), picture, 0o666),
		os.WriteFile(filepath.Join(outDir, "timings.wav"), tune(timings), 0o666),
		os.WriteFile(filepath.Join(outDir, "savings.svg"), waterfall(timings), 0o666),
		os.WriteFile(filepath.Join(outDir, "workload.html"), page, 0o666),
	)
}

// workloadPage returns an HTML page with a slider for each benchmark's runs.
func workloadPage(timings []timing) ([]byte, error) {
	var rows [][]any
	for _, t := range timings {
		rows = append(rows, []any{t.name, t.before - t.after, t.runs})
	}
	data, err := json.Marshal(rows) // It escapes "<", so a name cannot end the page's script.
	return []byte(strings.Replace(assets.DemoPage, "TIMINGS", string(data), 1)), err
}

func readTimings(path string) ([]timing, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err == nil && len(rows) > 0 && len(rows[0]) < 3 {
		err = csv.ErrFieldCount
	}
	if err != nil {
		return nil, fmt.Errorf("%s must have the columns benchmark, before_ms and after_ms: %w", path, err)
	}
	if len(rows) < 2 || len(rows) > 1+maxTimings {
		return nil, fmt.Errorf("%s must have a header and 1 to %d rows", path, maxTimings)
	}
	var timings []timing
	for _, row := range rows[1:] {
		before, after := milliseconds(row[1]), milliseconds(row[2])
		if before == 0 || after == 0 {
			return nil, fmt.Errorf("%s: the times of %q must be numbers of milliseconds above 0", path, row[0])
		}
		runs := 1
		if len(row) > 3 {
			runs, err = strconv.Atoi(strings.TrimSpace(row[3]))
		}
		if err != nil || runs < 1 {
			return nil, fmt.Errorf("%s: the runs of %q must be a whole number above 0", path, row[0])
		}
		timings = append(timings, timing{row[0], before, after, runs})
	}
	return timings, nil
}

// milliseconds parses a time. It returns 0 if text is not a plausible number of milliseconds.
func milliseconds(text string) float64 {
	if ms, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && ms >= 1e-6 && ms <= 1e9 {
		return ms
	}
	return 0
}

// timeRange returns the shortest and the longest time.
func timeRange(timings []timing) (shortest, longest float64) {
	shortest = timings[0].before
	for _, t := range timings {
		shortest, longest = min(shortest, t.before, t.after), max(longest, t.before, t.after)
	}
	return shortest, longest
}
