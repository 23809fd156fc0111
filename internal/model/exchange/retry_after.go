package exchange

import (
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// longestDelay keeps an absurd number from overflowing a Duration.
const longestDelay = 365 * 24 * time.Hour

// retryAfter returns how long the server asks us to wait. It looks in the headers (milliseconds, seconds
// or a date), in Google's error details, and last in the message.
func (r *serverError) retryAfter() time.Duration {
	value := r.header.Get("Retry-After")
	waits := []string{r.header.Get("Retry-After-Ms") + "ms", value + "s"}
	for _, detail := range r.details {
		waits = append(waits, detail.RetryDelay)
	}
	for _, text := range waits {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return delayIn(r.text())
}

// delayIn reads a wait such as "try again in 1m5s" or "retry after 20 seconds".
func delayIn(text string) time.Duration {
	const amount = `(\d+(?:\.\d+)?) ?([a-z]+)`
	phrase := regexp.MustCompile(`\b(?:again|retry|retrying|wait|resets?)[ :-]+(?:[a-z]+:? ){0,3}~?((?:` + amount + `(?:,? and |,? )?)+)`)
	amounts := regexp.MustCompile(amount)
	for _, match := range phrase.FindAllStringSubmatch(text, -1) {
		var total float64
		for _, part := range amounts.FindAllStringSubmatch(match[1], -1) {
			count, _ := strconv.ParseFloat(part[1], 64)
			if unit := timeUnit(part[2]); unit > 0 {
				total += count * float64(unit)
			}
		}
		if total > 0 {
			return time.Duration(min(total, float64(longestDelay))).Round(time.Microsecond)
		}
	}
	return 0
}

// timeUnit returns the duration that a word such as "sec" stands for, or zero for any other word.
func timeUnit(word string) time.Duration {
	switch word {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}
