package table

import (
	"slices"
	"strings"
	"time"
)

// dateLayoutOf returns the layout that reads most of a column's values as dates, or "" if none reads over half. ISO dates need
// no layout, since they sort as text. If no day in the column is past the 12th, 1/2/2006 is taken to have the month first.
func dateLayoutOf(values []string) (best string) {
	values = slices.DeleteFunc(values, isBlank)
	most := len(values) / 2
	for _, date := range []string{
		"1/2/2006", "2/1/2006", "1/2/06", "2/1/06", "2.1.2006", "2.1.06", "2-1-2006", "1-2-2006",
		"Jan 2, 2006", "January 2, 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
	} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM"} {
			read := 0
			for _, value := range values {
				if _, ok := parseDate(value, date+clock); ok {
					read++
				}
			}
			if read > most {
				best, most = date+clock, read
			}
		}
	}
	return best
}

// parseDate returns a date as a number that sorts in the order of time.
func parseDate(value, layout string) (float64, bool) {
	if len(value) > maxNumberBytes {
		return 0, false
	}
	date, err := time.Parse(layout, strings.TrimSpace(value))
	return float64(date.Unix()), err == nil
}
