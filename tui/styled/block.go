package styled

// Block is a piece of text that is small enough to lay out within a frame. Text
// of any size is a list of blocks, of which only those in view are laid out.
type Block struct {
	layOut func(width int) []Line
	width  int
	rows   []Line
	source string
}

// NewBlock returns a block that calls layOut when it is first needed at a width.
func NewBlock(layOut func(width int) []Line) *Block {
	return &Block{layOut: layOut}
}

// Rows returns the block laid out. The caller must not change the rows.
func (b *Block) Rows(width int) []Line {
	width = max(width, 1)
	if width != b.width {
		b.width, b.rows = width, b.layOut(width)
	}
	return b.rows
}

// Forget frees the rows, which take many times the memory of their text.
func (b *Block) Forget() { b.width, b.rows = 0, nil }

// Of records the text that the block shows, and returns the block.
func (b *Block) Of(source string) *Block {
	b.source = source
	return b
}

// Source returns the text given to Of, so that a search can skip the block without laying it out.
func (b *Block) Source() string { return b.source }
