package store

import "agent/internal/transcript"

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
