package store

import (
	"encoding/json"
	"errors"
	"os"
)

func readJSONFile(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSONFile(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replaceFile(path, data)
}

// replaceFile writes data to path atomically: a reader sees the old content or the new, never a part.
func replaceFile(path string, data []byte) error {
	err := os.WriteFile(path+tempExt, data, 0o600)
	if err == nil {
		err = os.Rename(path+tempExt, path)
	}
	if err != nil {
		_ = os.Remove(path + tempExt)
	}
	return err
}

func removeAll(paths []string) error {
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
