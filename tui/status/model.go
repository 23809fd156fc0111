package status

import "fmt"

// ModelColumns is the title of a list of models, and names the columns of Facts.
const ModelColumns = "Model · window, and price of a million tokens in / out"

// Model describes a model that the user can choose. A window or a price of zero is unknown.
type Model struct {
	// Name is PROVIDER/MODEL.
	Name   string
	Window int
	// The prices are in dollars for a million tokens.
	InputPrice, OutputPrice float64
}

// Facts returns the model's window and prices, as columns of a list.
func (m Model) Facts() string {
	facts := "     "
	if m.Window > 0 {
		facts = fmt.Sprintf("%5s", amount(m.Window))
	}
	if m.InputPrice > 0 || m.OutputPrice > 0 {
		facts += fmt.Sprintf("  $%.2f / $%.2f", m.InputPrice, m.OutputPrice)
	}
	return facts
}
