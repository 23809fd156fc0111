package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"agent/internal/session"
	"agent/internal/transcript"
)

// The IDs of a session's config options.
const (
	modeOption    = "mode"
	modelOption   = "model"
	effortOption  = "effort"
	profileOption = "profile"
)

type modeChoice struct {
	mode              session.Mode
	name, description string
}

var modeChoices = []modeChoice{
	{session.Asking, "Ask", "Ask before edits and commands that no rule allows"},
	{session.AcceptingEdits, "Accept edits", "Edit the workspace without asking"},
	{session.Planning, "Plan", "Read, and change nothing"},
	{session.Auto, "Auto", "Edit the workspace and run commands in the sandbox without asking"},
}

// modeID spells a mode as --mode does.
func modeID(mode session.Mode) sdk.SessionModeId {
	return sdk.SessionModeId(strings.ReplaceAll(string(mode), "_", "-"))
}

// modeState offers auto mode only on a machine that has a sandbox.
func (t *thread) modeState() *sdk.SessionModeState {
	sandbox, _ := session.Call(t.ctx, t.held, session.ReadSandbox{})
	state := &sdk.SessionModeState{CurrentModeId: modeID(t.held.Mode())}
	for _, c := range modeChoices {
		if c.mode != session.Auto || sandbox.Mechanism != "" {
			state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: modeID(c.mode), Name: c.name, Description: &c.description})
		}
	}
	return state
}

func (t *thread) setMode(ctx context.Context, id sdk.SessionModeId) error {
	at := slices.IndexFunc(modeChoices, func(c modeChoice) bool { return modeID(c.mode) == id })
	if at < 0 {
		return badRequest("there is no mode %.40q: choose ask, accept-edits, plan or auto", id)
	}
	return session.Do(ctx, t.held, session.SetMode{Mode: modeChoices[at].mode, Final: true})
}

// watchMode reports each change from the mode that the editor has been told of.
func (t *thread) watchMode(told session.Mode) {
	for {
		changed := t.held.Changed()
		if mode := t.held.Mode(); mode != told {
			told = mode
			t.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: modeID(mode)}})
			t.sendConfigOptions()
		}
		select {
		case <-changed:
		case <-t.ctx.Done():
			return
		}
	}
}

func (t *thread) sendConfigOptions() {
	t.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: t.configOptions()}})
}

// configOptions repeats the modes, since an editor that shows config options ignores the older list.
func (t *thread) configOptions() []sdk.SessionConfigOption {
	var modes, profiles []sdk.SessionConfigSelectOption
	state := t.modeState()
	for _, m := range state.AvailableModes {
		modes = append(modes, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.Id), Name: m.Name, Description: m.Description})
	}
	options := []sdk.SessionConfigOption{selector(modeOption, "Mode", new(sdk.SessionConfigOptionCategoryMode), string(state.CurrentModeId), modes)}
	agent, err := session.Call(t.ctx, t.held, session.ReadAgent{})
	if err != nil { // The next prompt reports it.
		return options
	}
	for _, p := range agent.Profiles {
		profiles = append(profiles, sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(p.Name), Name: transcript.Line(p.Name), Description: new(transcript.Line(p.Description)),
		})
	}
	efforts := valuesNamed(append([]string{session.DefaultEffort}, agent.Efforts...)...)
	return append(options,
		selector(modelOption, "Model", new(sdk.SessionConfigOptionCategoryModel), agent.Setting.Model, valuesNamed(t.engine.Models()...)),
		selector(effortOption, "Effort", new(sdk.SessionConfigOptionCategoryThoughtLevel), cmp.Or(agent.Setting.Effort, session.DefaultEffort), efforts),
		selector(profileOption, "Profile", nil, agent.Setting.Profile, profiles))
}

func valuesNamed(names ...string) (values []sdk.SessionConfigSelectOption) {
	for _, name := range names {
		values = append(values, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(name), Name: transcript.Line(name)})
	}
	return values
}

// selector returns a list to choose from. It adds the current value if that is not among the values.
func selector(id, name string, category *sdk.SessionConfigOptionCategory, current string, values []sdk.SessionConfigSelectOption) sdk.SessionConfigOption {
	if !slices.ContainsFunc(values, func(v sdk.SessionConfigSelectOption) bool { return string(v.Value) == current }) {
		values = append(valuesNamed(current), values...)
	}
	option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(current),
		sdk.SessionConfigSelectOptions{Ungrouped: new(sdk.SessionConfigSelectOptionsUngrouped(values))})
	option.Select.Id, option.Select.Name, option.Select.Category = sdk.SessionConfigId(id), name, category
	return option
}

// SetSessionMode implements sdk.Agent.
func (a *agent) SetSessionMode(ctx context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	t, err := a.thread(r.SessionId)
	if err == nil {
		err = t.setMode(ctx, r.ModeId)
	}
	return sdk.SetSessionModeResponse{}, requestError(err)
}

// SetSessionConfigOption implements sdk.Agent.
func (a *agent) SetSessionConfigOption(ctx context.Context, r sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	var none sdk.SetSessionConfigOptionResponse
	if r.ValueId == nil || r.ValueId.Value == "" {
		return none, requestError(badRequest("each option takes the name of one of its values"))
	}
	t, err := a.thread(r.ValueId.SessionId)
	if err == nil {
		err = t.setOption(ctx, string(r.ValueId.ConfigId), string(r.ValueId.Value))
	}
	if err != nil {
		return none, requestError(err)
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: t.configOptions()}, nil
}

func (t *thread) setOption(ctx context.Context, id, value string) error {
	var choice transcript.Setting
	switch id {
	case modeOption:
		return t.setMode(ctx, sdk.SessionModeId(value))
	case modelOption:
		choice.Model = value
	case effortOption:
		choice.Effort = value
	case profileOption:
		choice.Profile = value
	default:
		return badRequest("there is no option %.40q", id)
	}
	return session.Do(ctx, t.held, session.Choose{Setting: choice})
}
