package config

// Price is in US dollars for a million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// Long, if not nil, applies to the whole of any request that has more than LongAbove input tokens.
	Long      *Price
	LongAbove int
}

// priceTable is the `price` of a [models] table.
type priceTable struct {
	Input      *float64    `toml:"input"`
	Output     *float64    `toml:"output"`
	CacheRead  *float64    `toml:"cache_read"`
	CacheWrite *float64    `toml:"cache_write"`
	LongAbove  int         `toml:"long_above"`
	Long       *priceTable `toml:"long"`
}

func (p *priceTable) check() (problem string) {
	if p == nil {
		return ""
	}
	if p.Input == nil || p.Output == nil {
		return "needs input and output, as in { input = 3, output = 15 }"
	}
	for _, dollars := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
		if !inRange(dollars, 1e6) {
			return "must be in US dollars for a million tokens, from 0 to 1000000"
		}
	}
	if p.LongAbove < 0 || (p.LongAbove > 0) != (p.Long != nil) || p.Long != nil && (p.Long.Long != nil || p.Long.Input == nil || p.Long.Output == nil) {
		return "takes one higher tier, as in long_above = 200000, long = { input = 6, output = 22.5 }"
	}
	return p.Long.check()
}

// price converts the table. A cached token costs the same as other input, unless the table says otherwise.
func (p *priceTable) price() *Price {
	if p == nil {
		return nil
	}
	return &Price{
		Input: *p.Input, Output: *p.Output, CacheRead: valueOr(p.CacheRead, *p.Input), CacheWrite: valueOr(p.CacheWrite, *p.Input),
		Long: p.Long.price(), LongAbove: p.LongAbove,
	}
}
