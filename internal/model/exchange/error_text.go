package exchange

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The patterns for error messages are compiled where they are used. Only a failed request needs them, so
// they should not slow down start-up.

// text returns the error's code and message, in lower case.
func (r *serverError) text() string { return strings.ToLower(r.code + " " + r.message) }

// fullText returns all the text in the error's body, in lower case. The name of a rejected field may be
// anywhere in the body.
func (r *serverError) fullText() string {
	return strings.ToLower(strings.Join(stringsIn(r.body), " "))
}

// stringsIn lists the keys and strings of a JSON value, and of JSON inside its
// strings. It skips "input", where a validator repeats part of the request.
func stringsIn(value any) (found []string) {
	switch value := value.(type) {
	case string:
		var inner any
		if json.Unmarshal([]byte(value), &inner) != nil {
			return []string{value}
		}
		return stringsIn(inner)
	case []any:
		for _, element := range value {
			found = append(found, stringsIn(element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "input" {
				found = append(append(found, key), stringsIn(value[key])...)
			}
		}
	}
	return found
}

func matchesAll(text string, patterns ...string) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(text) })
}

// findNumber tries each pattern, in which # stands for a number. It returns that number from the first
// pattern that matches, or zero.
func findNumber(text string, patterns ...string) int {
	for _, pattern := range patterns {
		pattern = strings.Replace(pattern, "#", `(?P<number>\d{1,3}(?:,\d{3})+\b|\d+)`, 1)
		compiled := regexp.MustCompile(pattern)
		if match := compiled.FindStringSubmatch(text); match != nil {
			number, _ := strconv.Atoi(strings.ReplaceAll(match[compiled.SubexpIndex("number")], ",", ""))
			return number
		}
	}
	return 0
}
