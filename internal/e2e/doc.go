// Package e2e holds the tests and benchmarks that drive the built binary: from
// scripts, in tmux and in Chromium. Only the model is scripted.
package e2e
