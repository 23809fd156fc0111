package tool

import "slices"

// BuiltIn returns the built-in tools, in the order in which the model is told of them.
// A constructor returns the zero Tool if the session has no use for its tool.
func BuiltIn(env Env) []Tool {
	tools := []Tool{
		readTool(env),
		writeTool(env),
		editTool(env),
		Shell(env),
		grepTool(env),
		globTool(env),
		channelListTool(env),
		channelSendTool(env),
		channelActionTool(env),
		askTool(env),
		jobTool(env),
		fetchTool(env),
		screenshotTool(env),
		todoTool(),
		taskTool(env),
		skillTool(env),
	}
	return slices.DeleteFunc(tools, func(t Tool) bool { return t.Name == "" })
}
