package modeltest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Each constant is the first version of Claude that has the behaviour, as claudeVersion numbers it.
const (
	thinksAdaptively = 46
	takesNoBudget    = 47
	fixesTemperature = 47
	hidesThinking    = 47
	bindsThinking    = 51
)

var claudeName = regexp.MustCompile(`^claude-(?:[a-z]+-)?(\d)(?:-(\d))?(?:-|$)`)

// claudeVersion returns 45 for claude-haiku-4-5, and 0 for a name that has no version.
func claudeVersion(model string) int {
	match := claudeName.FindStringSubmatch(model)
	if match == nil {
		return 0
	}
	version, _ := strconv.Atoi((match[1] + match[2] + "0")[:2])
	return version
}

func (w *anthropicRequest) checkSettings(header http.Header) error {
	thinking, version := w.Thinking, claudeVersion(w.Model)
	early, budgeted := version != 0 && version < thinksAdaptively, thinking.Type == "enabled"
	switch {
	case !slices.Contains([]string{"2023-06-01", "2026-10-21"}, header.Get("Anthropic-Version")):
		return errors.New("the anthropic-version header is missing or unknown")
	case !w.Stream:
		return errNoStream
	case w.MaxTokens < 1 || w.MaxTokens > 128_000 || early && w.MaxTokens > 64_000:
		return fmt.Errorf("max_tokens is %d, which is out of the model's range", w.MaxTokens)
	case !slices.Contains([]string{"", "disabled", "enabled", "adaptive"}, thinking.Type),
		budgeted && version >= takesNoBudget, thinking.Type == "adaptive" && early:
		return fmt.Errorf("thinking.type %q is not supported for this model", thinking.Type)
	case budgeted && (thinking.Budget < 1024 || thinking.Budget >= w.MaxTokens), !budgeted && thinking.Budget != 0:
		return errors.New("budget_tokens goes with enabled thinking, and is at least 1024 and less than max_tokens")
	case thinking.Binding.OnMismatch != "" && !strings.Contains(strings.Join(header.Values("Anthropic-Beta"), ","), "thinking-binding-controls-2026-08-01"):
		return errors.New("block_binding needs its anthropic-beta header")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, w.Output.Effort),
		w.Output.Effort != "" && early && !strings.HasPrefix(w.Model, "claude-opus-4-5"):
		return fmt.Errorf("the effort %q is not supported for this model", w.Output.Effort)
	case w.Temperature != nil && *w.Temperature != 1 && version >= fixesTemperature:
		return errors.New("`temperature` is deprecated for this model")
	case w.Temperature != nil && *w.Temperature != 1 && (budgeted || thinking.Type == "adaptive"):
		return errors.New("`temperature` may only be set to 1 when thinking is enabled")
	case w.breakpoints > 4:
		return fmt.Errorf("%d blocks have cache_control, and 4 may", w.breakpoints)
	}
	return nil
}

func checkAnthropicMedia(req Request) error {
	if len(req.Body) > 32<<20 {
		return errors.New("the request exceeds 32 MB")
	}
	var images [][]byte
	for _, m := range req.Messages {
		images = append(images, m.Images...)
	}
	maxSide := 8000
	if len(images) > 20 {
		maxSide = 2000
	}
	return each("images", images, func(data []byte) error {
		if base64.StdEncoding.EncodedLen(len(data)) > 5<<20 {
			return errors.New("the image exceeds 5 MB as base64")
		}
		if size, _, _ := image.DecodeConfig(bytes.NewReader(data)); max(size.Width, size.Height) > maxSide {
			return fmt.Errorf("a side of the image exceeds %d pixels", maxSide)
		}
		return nil
	})
}
