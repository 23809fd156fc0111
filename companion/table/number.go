package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxNumberBytes is the length above which a cell is not tried as a number.
const maxNumberBytes = 64

// parseNumber reads a number as a spreadsheet formats it, such as -1.5e3, "$1,200.50", "1 200,5 €", 12% or (300).
func parseNumber(value []byte, decimalMark byte) (float64, bool) {
	if len(value) > maxNumberBytes {
		return 0, false
	}
	plain := make([]byte, 0, maxNumberBytes)
	value = bytes.TrimFunc(value, isUnit)
	if len(value) > 2 && value[0] == '(' && value[len(value)-1] == ')' {
		plain, value = append(plain, '-'), value[1:len(value)-1]
	}
	for _, minus := range []string{"-", "−"} {
		if rest, negative := bytes.CutPrefix(value, []byte(minus)); negative {
			plain, value = append(plain, '-'), rest
		}
	}
	if rest, negative := bytes.CutSuffix(value, []byte("-")); negative { // as accounting programs write it
		plain, value = append(plain, '-'), rest
	}
	// group counts the digits since the last mark between thousands, and is negative if there has been none.
	group, inFraction := -maxNumberBytes, false
	for _, r := range string(bytes.TrimFunc(value, isUnit)) {
		switch {
		case r >= '0' && r <= '9':
			plain = append(plain, byte(r))
			if !inFraction {
				group++
			}
		case r == rune(decimalMark):
			plain, inFraction = append(plain, '.'), true
		case strings.ContainsRune("eE+-", r) && len(plain) > 0, r == '+':
			plain, inFraction = append(plain, byte(r)), true
		case strings.ContainsRune(".,'’ \u00A0\u202F", r) && !inFraction && len(plain) > 0 && (group < 0 || group == 2 || group == 3):
			group = 0
		default:
			return 0, false
		}
	}
	if len(plain) == 0 || group >= 0 && group != 3 {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(plain), 64)
	return number, err == nil
}

func isUnit(r rune) bool {
	return (r < '0' || r > '9') && (r == '%' || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r))
}

// decimalMarkOf returns the decimal mark with which more of a column's values are numbers. If both read
// as many, as with 1,234, it goes by the separator: spreadsheets use semicolons where the mark is a comma.
func decimalMarkOf(values []string, separator byte) byte {
	points, commas := countNumbers(values, '.'), countNumbers(values, ',')
	if commas > points || commas == points && separator == ';' {
		return ','
	}
	return '.'
}

func countNumbers(values []string, decimalMark byte) (count int) {
	for _, value := range values {
		if _, ok := parseNumber([]byte(value), decimalMark); ok {
			count++
		}
	}
	return count
}

func mostlyNumbers(values []string, decimalMark byte) bool {
	filled := slices.DeleteFunc(slices.Clone(values), isBlank)
	return 2*countNumbers(filled, decimalMark) > len(filled)
}

func isBlank(value string) bool { return strings.TrimSpace(value) == "" }
