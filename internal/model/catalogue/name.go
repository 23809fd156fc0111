package catalogue

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
)

// nameAffixes matches the dates, and the prefixes and suffixes of clouds and routers, that can be added to
// a model's name.
var nameAffixes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^models/|^(arn:.*/)?([a-z-]+\.)?(anthropic|openai)\.|([-@](\d{8}|\d{4}-\d\d-\d\d|latest|0))?(-v\d+:\d+|-v1)?(:nitro|:floor|:online)?$`)
})

// plainName returns a model's name in lower case and without nameAffixes.
func plainName(id string) string { return nameAffixes().ReplaceAllString(strings.ToLower(id), "") }

// find returns the model with the given ID or, failing that, with the same plainName.
func find(models []catwalk.Model, id string) (catwalk.Model, bool) {
	i := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == id })
	if i < 0 && len(models) > 0 {
		plain := plainName(id)
		i = slices.IndexFunc(models, func(m catwalk.Model) bool {
			return strings.Contains(strings.ToLower(m.ID), plain) && plainName(m.ID) == plain
		})
	}
	if i < 0 {
		return catwalk.Model{}, false
	}
	return models[i], true
}

// modelName is a parsed model ID. For example, "anthropic/claude-opus-4.6" is version 4.6 of the family
// "claude-opus", whose brand is "claude".
type modelName struct {
	brand, family string
	version       []int
}

func parseName(id string) (l modelName) {
	var words []string
	for _, word := range strings.FieldsFunc(path.Base(plainName(id)), func(r rune) bool { return r == '-' || r == '.' }) {
		number, err := strconv.Atoi(word)
		switch {
		case err == nil && len(l.version) < 2 && number < 100:
			l.version = append(l.version, number)
		case err != nil && word != "preview":
			words = append(words, word)
		}
	}
	if len(words) > 0 {
		l.brand, l.family = words[0], strings.Join(words, "-")
	}
	return l
}

// atLeast reports whether l has a version that is no earlier than the given one.
func (l modelName) atLeast(version ...int) bool {
	return len(l.version) > 0 && slices.Compare(l.version, version) >= 0
}

// predecessor finds the known model that an unknown one most likely follows: the latest
// earlier version in its family or, for a new family, the latest model of its brand.
func predecessor(models []catwalk.Model, id string) (catwalk.Model, bool) {
	wanted := parseName(id)
	if len(wanted.version) == 0 && strings.HasSuffix(id, "-latest") {
		wanted.version = []int{math.MaxInt}
	}
	if len(wanted.version) == 0 {
		return catwalk.Model{}, false
	}
	var inFamily, inBrand struct {
		catwalk.Model
		version []int
	}
	for _, m := range models {
		if !strings.Contains(strings.ToLower(m.ID), wanted.brand) {
			continue
		}
		l := parseName(m.ID)
		if l.family == wanted.family && wanted.atLeast(l.version...) && slices.Compare(l.version, inFamily.version) > 0 {
			inFamily.Model, inFamily.version = m, l.version
		}
		if l.brand == wanted.brand && slices.Compare(l.version, inBrand.version) > 0 {
			inBrand.Model, inBrand.version = m, l.version
		}
	}
	// These vendors give the general-purpose models of one generation much the same limits.
	uniform := slices.Contains([]string{"claude", "gpt", "gemini", "grok"}, wanted.brand) &&
		!slices.ContainsFunc(strings.Split(wanted.family, "-"), func(word string) bool {
			return slices.Contains([]string{"chat", "audio", "image", "realtime", "live", "tts", "oss", "omni", "embedding"}, word)
		})
	switch {
	case inFamily.ID != "":
		return inFamily.Model, true
	case uniform && inBrand.ID != "" && wanted.atLeast(inBrand.version[0]):
		return inBrand.Model, true
	}
	return catwalk.Model{}, false
}
