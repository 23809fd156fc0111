package tool

import (
	"agent/internal/channel"
	"agent/internal/policy"
	"agent/internal/project"
)

// Workspace returns the tools that work on files and run commands.
func Workspace(env Env) []Tool {
	return []Tool{readTool(env), writeTool(env), editTool(env), Shell(env), grepTool(env), globTool(env)}
}

// Channels returns the channel tools.
func Channels(env Env, d *channel.Dispatcher) []Tool {
	env.Channels = d
	tools := []Tool{channelListTool(env), channelSendTool(env)}
	if d.HasActions() {
		tools = append(tools, channelActionTool(env))
	}
	return tools
}

// AskUser returns ask_user.
func AskUser(ask Asker, d *channel.Dispatcher, sends bool) Tool {
	return askTool(Env{Ask: ask, Channels: d, AsksOnChannels: sends})
}

// Job returns job.
func Job(env Env) Tool { return jobTool(env) }

// Fetch returns fetch.
func Fetch(env Env) Tool { return fetchTool(env) }

// Todo returns todo.
func Todo() Tool { return todoTool() }

// Task returns task.
func Task(env Env, profiles policy.Profiles, delegate Delegate) Tool {
	env.Profiles, env.Delegate = profiles, delegate
	return taskTool(env)
}

// Skill returns skill.
func Skill(env Env, skills []project.Skill) Tool {
	env.Skills = skills
	return skillTool(env)
}
