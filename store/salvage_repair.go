package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"agent/internal/transcript"
)

// These texts replace lost records. The model reads them too.
const (
	lostMessage = "[This message was lost when the session's file was damaged.]"
	lostReply   = "[This reply, and the arguments of its calls, were lost when the session's file was damaged.]"
	lostResult  = "[This result was lost when the session's file was damaged. The call may have run.]"
	lostPart    = "[A part of the conversation was lost here when the session's file was damaged.]"
)

// journal is a session's records while they are salvaged: record N is at index N-1. Its methods fill the
// empty slots with placeholders, so that every call has its result, every result its call, and every run
// its start, as views and requests expect.
type journal []*slot

// repair fills every empty slot. waiting has the IDs in the file's queue, or is nil if the queue cannot be read.
func (j journal) repair(waiting map[string][]byte) journal {
	j.restoreCalls()
	j.restoreRuns()
	j.restoreTasks()
	j.restoreResults()
	j.restoreAnswers()
	j = j.restoreQueue(waiting)
	j.markGaps()
	return j
}

// fill puts body in an empty slot between the records after and before. It takes the first slot that is
// known to have had body's type or, failing that, the first whose type is unknown.
func (j journal) fill(after, before uint64, actor string, body transcript.Body) {
	for _, lostType := range []string{body.Type(), ""} {
		for seq := after + 1; seq < before && seq <= uint64(len(j)); seq++ {
			if s := j[seq-1]; s.Body == nil && s.lostType == lostType {
				s.Actor, s.Body = actor, body
				return
			}
		}
	}
}

// callOf returns the call that a record belongs to, if any, and its tool, if the record names it.
func callOf(body transcript.Body) (anchor transcript.Anchor, tool string) {
	switch body := body.(type) {
	case transcript.Approval:
		return body.Anchor, body.Tool
	case transcript.ToolStart:
		return body.Anchor, body.Tool
	case transcript.ToolResult:
		return body.Anchor, body.Tool
	case transcript.Question:
		if body.Server != "" {
			return body.Anchor, ""
		}
		return body.Anchor, "ask_user"
	case transcript.Task:
		return body.Anchor, "task"
	case transcript.Delivery:
		if body.Origin.Kind == transcript.ByModel {
			return body.Anchor, "channel_send"
		}
	}
	return anchor, ""
}

// restoreCalls rebuilds a lost reply from the records of its calls.
func (j journal) restoreCalls() {
	const mostCalls = 1 << 10
	for _, s := range j {
		anchor, tool := callOf(s.Body)
		if anchor.Seq == 0 || anchor.Seq >= s.Seq || !j[anchor.Seq-1].lost || anchor.Position < 0 || anchor.Position > mostCalls {
			continue
		}
		caller := j[anchor.Seq-1]
		reply, begun := caller.Body.(transcript.Assistant)
		if _, isTask := s.Body.(transcript.Task); !begun && !isTask { // A Task record has the subagent's actor, not the caller's.
			caller.Actor = s.Actor
		}
		for len(reply.Calls) <= anchor.Position {
			reply.Calls = append(reply.Calls, transcript.Call{Name: "unknown", Arguments: []byte("{}")})
		}
		reply.Text, reply.Calls[anchor.Position].Name = lostReply, tool
		caller.Body = reply
	}
}

// restoreRuns gives each run its message, and each but the last its result. The last
// one is ended as after a crash, when the session is opened.
func (j journal) restoreRuns() {
	queued := map[string]transcript.Queued{}
	var running string
	var last uint64 // the main agent's last message, reply or result
	for i, s := range j {
		if s.Actor != "" {
			continue
		}
		switch body := s.Body.(type) {
		case transcript.Queued:
			queued[body.ID] = body
			continue
		case transcript.User:
			if running != "" {
				j.fill(last, s.Seq, "", transcript.Result{Status: transcript.Interrupted, Error: "how it ended was lost", MessageID: running, Deliveries: []string{}})
			}
			running = cmp.Or(body.ID, transcript.NewID())
		case transcript.Assistant, transcript.Result:
			if running == "" {
				running = cmp.Or(j[i:].runID(), transcript.NewID())
				message, wasQueued := queued[running]
				if !wasQueued {
					message = transcript.Queued{ID: running, Text: lostMessage, Source: transcript.FromTerminal}
				}
				j.fill(last, s.Seq, "", transcript.User(message))
			}
			if _, ends := body.(transcript.Result); ends {
				running = ""
			}
		default:
			continue
		}
		last = s.Seq
	}
}

// runID returns the message ID of the run that is open at the start of j, taken from that run's Result. It
// returns "" if the run has no Result.
func (j journal) runID() string {
	for _, s := range j {
		switch body := s.Body.(type) {
		case transcript.Result:
			return body.MessageID
		case transcript.User:
			return ""
		}
	}
	return ""
}

// restoreTasks rebuilds each lost Task record from the call that started its subagent.
func (j journal) restoreTasks() {
	started := map[string]bool{"": true}
	var unclaimed []transcript.Anchor // running task calls that have no subagent yet
	for _, s := range j {
		anchor, tool := callOf(s.Body)
		switch s.Body.(type) {
		case transcript.Task:
			started[s.Actor] = true
		case transcript.ToolStart:
			if tool == "task" {
				unclaimed = append(unclaimed, anchor)
			}
		}
		switch s.Body.(type) {
		case transcript.Task, transcript.ToolResult:
			unclaimed = slices.DeleteFunc(unclaimed, func(call transcript.Anchor) bool { return call == anchor })
		}
		if started[s.Actor] || len(unclaimed) == 0 {
			continue
		}
		task := transcript.Task{Prompt: lostMessage}
		_ = json.Unmarshal(j.call(unclaimed[0]).Arguments, &task) // The arguments may be lost too.
		task.Anchor, unclaimed = unclaimed[0], unclaimed[1:]
		started[s.Actor] = true
		j.fill(task.Anchor.Seq, s.Seq, s.Actor, task)
	}
}

func (j journal) call(anchor transcript.Anchor) transcript.Call {
	if anchor.Seq-1 < uint64(len(j)) {
		if reply, _ := j[anchor.Seq-1].Body.(transcript.Assistant); anchor.Position >= 0 && anchor.Position < len(reply.Calls) {
			return reply.Calls[anchor.Position]
		}
	}
	return transcript.Call{}
}

// restoreResults answers each call whose result is lost, after the last record of that call.
func (j journal) restoreResults() {
	lastRecord := map[transcript.Anchor]uint64{}
	var asked transcript.Anchor
	answerOpenCalls := func(before uint64) {
		for _, anchor := range slices.SortedFunc(maps.Keys(lastRecord), func(a, b transcript.Anchor) int {
			return cmp.Or(cmp.Compare(lastRecord[a], lastRecord[b]), cmp.Compare(a.Position, b.Position))
		}) {
			result := transcript.ToolResult{Anchor: anchor, Tool: j.call(anchor).Name, State: transcript.CallInterrupted, Text: lostResult}
			j.fill(lastRecord[anchor], before, j[anchor.Seq-1].Actor, result)
		}
		clear(lastRecord)
	}
	for _, s := range j {
		anchor, _ := callOf(s.Body)
		switch body := s.Body.(type) {
		case transcript.User:
			answerOpenCalls(s.Seq)
		case transcript.Assistant:
			for position := range body.Calls {
				lastRecord[transcript.Anchor{Seq: s.Seq, Position: position}] = s.Seq
			}
		case transcript.ToolResult:
			delete(lastRecord, anchor)
		case transcript.Question:
			asked = anchor
		case transcript.Answer:
			anchor = asked
		}
		if _, open := lastRecord[anchor]; open {
			lastRecord[anchor] = s.Seq
		}
	}
	answerOpenCalls(End)
}

// restoreAnswers turns an answer whose question is lost into a notice.
func (j journal) restoreAnswers() {
	asked := map[string]bool{}
	for _, s := range j {
		switch body := s.Body.(type) {
		case transcript.Question:
			asked[body.ID] = true
		case transcript.Answer:
			if !asked[body.ID] {
				s.replace(transcript.Notice{Text: "The answer to a question that was lost: " + body.Readable()})
			}
		}
	}
}

// restoreQueue keeps a message from running twice when the record that took it out of the queue is lost.
// If it is unclear whether the message had left, it stays in the queue, paused.
func (j journal) restoreQueue(waiting map[string][]byte) journal {
	queue, ran := map[string]*slot{}, map[string]bool{}
	var lastLost uint64
	for _, s := range j {
		if s.lost {
			lastLost = s.Seq
		}
		switch body := s.Body.(type) {
		case transcript.Queued:
			queue[body.ID] = s
		case transcript.User:
			delete(queue, body.ID)
		case transcript.Steer:
			delete(queue, body.ID)
		case transcript.Withdrawn:
			delete(queue, body.ID)
		case transcript.Result:
			ran[body.MessageID] = true
		}
	}
	for _, s := range slices.SortedFunc(maps.Values(queue), func(a, b *slot) int { return bySeq(a.Event, b.Event) }) {
		message := s.Body.(transcript.Queued)
		if _, waits := waiting[message.ID]; lastLost < s.Seq || !ran[message.ID] && (waits || waiting == nil) {
			continue
		}
		left := j[s.Seq:].firstEmpty(transcript.User{}, transcript.Steer{}, transcript.Withdrawn{})
		switch {
		case left == nil:
			j = j.add(transcript.Withdrawn{ID: message.ID}, transcript.Notice{Text: "This message had left the queue, in a part that was lost: " + message.Text})
		case left.lostType == transcript.Withdrawn{}.Type():
			left.Body = transcript.Withdrawn{ID: message.ID}
		default:
			left.Body = transcript.Steer(message)
		}
	}
	return j
}

// firstEmpty returns the first empty slot that is known to have had one of these types, or nil.
func (j journal) firstEmpty(types ...transcript.Body) *slot {
	for _, s := range j {
		if s.Body == nil && slices.ContainsFunc(types, func(body transcript.Body) bool { return body.Type() == s.lostType }) {
			return s
		}
	}
	return nil
}

// add puts new records at the end.
func (j journal) add(bodies ...transcript.Body) journal {
	for _, body := range bodies {
		j = append(j, &slot{Event: transcript.Event{Seq: uint64(len(j) + 1), Body: body}})
	}
	return j
}

// markGaps fills the remaining empty slots with notices. Only the first notice of each gap is shown to the user.
func (j journal) markGaps() {
	unseenByModel := []string{
		transcript.Queued{}.Type(), transcript.Withdrawn{}.Type(), transcript.Approval{}.Type(), transcript.Decision{}.Type(),
		transcript.Revoked{}.Type(), transcript.ToolStart{}.Type(), transcript.Question{}.Type(), transcript.Answer{}.Type(),
		transcript.Delivery{}.Type(), transcript.Result{}.Type(), transcript.Setting{}.Type(), transcript.Compaction{}.Type(),
	}
	var shown, told bool
	for _, s := range j {
		if s.Body != nil {
			shown, told = false, false
			continue
		}
		var notice transcript.Notice
		if !shown {
			notice.Text, shown = fmt.Sprintf("Something was lost here when the session's file was damaged (record %d).", s.Seq), true
		}
		if !told && !slices.Contains(unseenByModel, s.lostType) {
			notice.ForModel, told = lostPart, true
		}
		s.Body = notice
	}
}

// dropDoubtfulGrants removes the grants that a lost record may have revoked, and returns their rules.
func (j journal) dropDoubtfulGrants() (rules []string) {
	doubtful := false
	for _, s := range slices.Backward(j) {
		doubtful = doubtful || s.lost && (s.lostType == "" || s.lostType == transcript.Revoked{}.Type())
		if decision, ok := s.Body.(transcript.Decision); ok && len(decision.Grants) > 0 && (doubtful || s.stray) {
			rules, decision.Grants = append(rules, decision.Grants...), nil
			s.replace(decision)
		}
		if setting, ok := s.Body.(transcript.Setting); ok && setting.Grant != "" && (doubtful || s.stray) {
			rules = append(rules, setting.Grant)
			s.replace(transcript.Notice{})
		}
	}
	return rules
}

// planMode is the Mode of a Setting that makes a session read-only.
const planMode = "plan"

// mayHaveLostALimit reports whether a lost record may have been the only one that restricted the session
// to plan mode or to a profile. It must be called before repair.
func (j journal) mayHaveLostALimit() bool {
	var modeInDoubt, profileInDoubt, lostLastMessage, planning bool
	for _, s := range j {
		switch body := s.Body.(type) {
		case transcript.Setting:
			if body.Mode != "" {
				modeInDoubt, planning = false, false
			}
			profileInDoubt = profileInDoubt && body.Profile == ""
		case transcript.User:
			lostLastMessage, planning = false, body.Planning
		case nil:
			switch s.lostType {
			case transcript.Setting{}.Type():
				modeInDoubt, profileInDoubt = true, true
			case transcript.User{}.Type(), "":
				modeInDoubt = modeInDoubt || s.lostType == ""
				lostLastMessage = lostLastMessage || s.lostLimit
			}
		}
	}
	return profileInDoubt || lostLastMessage || modeInDoubt && planning
}

// carryProfiles gives each placeholder for a lost message the profile of the message before it.
func (j journal) carryProfiles() {
	var profile string
	for _, s := range j {
		message, isMessage := s.Body.(transcript.User)
		switch {
		case isMessage && s.lost:
			message.Profile = profile
			s.replace(message)
		case isMessage:
			profile = message.Profile
		}
	}
}
