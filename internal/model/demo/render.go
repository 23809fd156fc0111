package demo

import (
	"errors"
	"os"
	"path/filepath"
)

// Render reads timings from a CSV file with the columns benchmark, before_ms and
// after_ms, and writes timings.png and timings.wav into outDir, which it creates.
func Render(csvPath, outDir string) error {
	timings, err := readTimings(csvPath)
	if err != nil {
		return err
	}
	picture, err := chart(timings, filepath.Base(csvPath))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outDir, 0o777); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(outDir, "timings.png"), picture, 0o666),
		os.WriteFile(filepath.Join(outDir, "timings.wav"), tune(timings), 0o666),
	)
}
