package plaintext

// subagent is a subagent's transcript. Its ID is the task in the card of the call that started it.
type subagent struct {
	ID      string              `json:"id"`
	Name    string              `json:"name"`
	State   transcript.State    `json:"state"`
	Entries []*transcript.Entry `json:"entries"`
}

// TranscriptJSON is Transcript for scripts. It prints one object, which has every event too.
func TranscriptJSON(out io.Writer, info session.Info, events []transcript.Event, all bool) error {
	fold, subagents := view.Fold(events, all), []subagent{}
	for _, sub := range fold.Subagents {
		subagents = append(subagents, subagent{sub.ID, sub.Name, sub.State, view.Upgraded(sub.Fold.Entries)})
	}
	return json.NewEncoder(out).Encode(struct {
		session.Info
		Entries   []*transcript.Entry `json:"entries"`
		Subagents []subagent          `json:"subagents"`
		Queue     []transcript.User   `json:"queue"`
		Events    []transcript.Event  `json:"events"`
	}{info, view.Upgraded(fold.Entries), subagents, fold.Queue, append([]transcript.Event{}, events...)})
}
