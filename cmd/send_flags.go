package cmd

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/schema"
)

// addAutomationFlags gives `agent send` the flags for runs that nobody watches.
func (o *sendOptions) addAutomationFlags(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVar(&o.schemaFile, "output-schema", "", "print one JSON value that fits the JSON Schema in `FILE`")
	flags.Float64Var(&o.Budget.MaxCost, "max-cost", 0, "fail once the turn has cost `USD`, subagents included")
	flags.IntVar(&o.Budget.MaxTokens, "max-tokens", 0, "fail once the turn has used `N` tokens of input and output, subagents included")
	flags.BoolVar(&o.Ephemeral, "ephemeral", false, "leave no session behind")
	addAppendPromptFlag(c, &o.AppendPrompt)
	o.given = flags.Changed
}

func addAppendPromptFlag(c *cobra.Command, text *string) {
	c.Flags().Func("append-system-prompt", "add `TEXT` to the end of the system prompt (repeatable)", func(more string) error {
		if *text != "" {
			*text += "\n\n"
		}
		*text += more
		return nil
	})
}

// automationFlags names those of addAutomationFlags that were given.
func (o *sendOptions) automationFlags() []string {
	names := []string{"--output-schema", "--max-cost", "--max-tokens", "--append-system-prompt", "--ephemeral"}
	return slices.DeleteFunc(names, func(name string) bool { return !o.given(name[2:]) || name == "--ephemeral" && !o.Ephemeral })
}

// checkAutomationFlags also reads the schema. A limit of zero is refused, since it would read as no limit.
func (o *sendOptions) checkAutomationFlags() error {
	switch cost, names := o.Budget.MaxCost, o.automationFlags(); {
	case o.given("max-cost") && (cost <= 0 || math.IsNaN(cost) || math.IsInf(cost, 0)):
		return usage("--max-cost takes an amount above 0, such as 0.50")
	case o.given("max-tokens") && o.Budget.MaxTokens <= 0:
		return usage("--max-tokens takes a number above 0")
	case o.deliver && len(names) > 0:
		return usage("--deliver and %s do not go together", names[0])
	}
	return cmp.Or(
		exclusive(map[string]bool{"--ephemeral": o.Ephemeral, "--continue": o.latest}),
		exclusive(map[string]bool{"--ephemeral": o.Ephemeral, "--session": o.session != ""}),
		exclusive(map[string]bool{"--ephemeral": o.Ephemeral, "--key": o.key != ""}),
		o.readSchema(),
	)
}

func (o *sendOptions) readSchema() error {
	if !o.given("output-schema") {
		return nil
	}
	if o.schemaFile == "" || o.schemaFile[0] == '{' {
		return usage("--output-schema takes the name of a file that holds the schema")
	}
	file, err := os.Open(o.path(o.schemaFile))
	if err != nil {
		return usage("--output-schema: %w", err)
	}
	defer file.Close()
	text, err := config.ReadText(file, schema.MaxSize)
	if errors.Is(err, config.ErrTooLong) {
		return usage("--output-schema %s: it is larger than the %s that a schema may have", o.schemaFile, media.Size(schema.MaxSize))
	}
	if err == nil {
		o.OutputSchema, err = schema.Parse(text)
	}
	if err != nil {
		return usage("--output-schema %s: %w", o.schemaFile, err)
	}
	return nil
}
