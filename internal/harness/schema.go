package harness

import (
	"fmt"

	"agent/assets"
	"agent/internal/transcript"
)

// maxMisfits is how often in a run an answer that does not fit the OutputSchema is sent back.
const maxMisfits = 3

// commandLinePrompt is what the command line adds to the end of the main agent's system prompt.
func (r *run) commandLinePrompt() string {
	if r.OutputSchema == nil {
		return r.AppendPrompt
	}
	return joinParagraphs(r.AppendPrompt, assets.Prompt("schema")+r.OutputSchema.String())
}

// misfit says why an answer does not fit the OutputSchema. It returns nil if the answer fits, or need not.
func (r *run) misfit(answer string) error {
	if r.OutputSchema == nil || r.parent != nil {
		return nil
	}
	_, err := r.OutputSchema.Read(answer)
	return err
}

// isOutput reports whether an answer has been asked for as JSON, and fits.
func (r *run) isOutput(answer string) bool {
	return r.OutputSchema != nil && r.parent == nil && r.misfit(answer) == nil
}

// sendBack tells the model why its answer does not fit. It ends the run instead after maxMisfits.
func (r *run) sendBack(reason error) error {
	r.misfits++
	if r.misfits > maxMisfits {
		return transcript.WithCode(transcript.SchemaError, fmt.Errorf("the answer does not fit the schema (tried %d times): %w", r.misfits, reason))
	}
	return r.commit(transcript.Notice{
		Text:     fmt.Sprintf("The answer does not fit the schema: %v. Asking again (%d of %d).", reason, r.misfits+1, maxMisfits+1),
		ForModel: fmt.Sprintf("[Your answer does not fit the JSON Schema: %v. Reply with the whole corrected JSON value, and nothing else.]", reason),
	})
}
