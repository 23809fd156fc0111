package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tcell asks for the first level of the kitty keyboard protocol. With the flag 4, the
// terminal also says which key of a US keyboard was pressed.
const kittyKeys, kittyKeysWithPositions = "\x1b[>1u", "\x1b[>5u"

// A terminal reports the sum of a key's modifiers, plus one.
const altBit, ctrlBit = 2, 4

// maxParams is the most bytes of a sequence's parameters that are buffered. Those of a key are far shorter.
const maxParams = 64

// layoutTranslator makes shortcuts work on any keyboard layout. It reports a key that
// is pressed with Ctrl or Alt, and has no ASCII character, as the US key in its position.
type layoutTranslator struct {
	// last is the last byte that was read.
	last byte
	// params holds the parameters read so far, while inSequence is true. tcell already has the ESC [ before them.
	params     []byte
	inSequence bool
}

func (t *layoutTranslator) translate(input []byte) (out []byte) {
	for i := 0; i < len(input); i++ {
		b := input[i]
		switch {
		case t.inSequence && '0' <= b && b <= '?' && len(t.params) < maxParams:
			t.params = append(t.params, b)
		case t.inSequence:
			out = append(out, byPosition(string(t.params), b)...)
			t.params, t.inSequence = t.params[:0], false
		case t.last == '\x1b' && i > 0 && b >= utf8.RuneSelf: // An older terminal sends Alt as an Esc, in the same write.
			r, size := utf8.DecodeRune(input[i:])
			if key, known := usualPosition(r); known {
				out = fmt.Appendf(out, "[%d;%du", key, 1+altBit)
				i += size - 1
			} else {
				out = append(out, b)
			}
		default:
			out, t.inSequence = append(out, b), t.last == '\x1b' && b == '['
		}
		t.last = b
	}
	return out
}

// byPosition rewrites what follows the ESC [ of a key's sequence. It knows kitty's
// "code:shifted:position;modifiers u", which tcell cannot parse, and xterm's "27;modifiers;code ~".
func byPosition(params string, final byte) []byte {
	fields := strings.Split(params, ";")
	var key, modifiers string
	switch {
	case final == 'u' && subfield(params, 0) > 0:
		key, modifiers = fields[0], append(fields, "")[1]
	case final == '~' && len(fields) == 3 && fields[0] == "27" && subfield(fields[2], 0) >= utf8.RuneSelf:
		key, modifiers = fields[2], fields[1]
	default:
		return append([]byte(params), final)
	}
	code, held := subfield(key, 0), max(subfield(modifiers, 0), 1)
	if (held-1)&(altBit|ctrlBit) != 0 {
		code = shortcutKey(code, subfield(key, 2))
	}
	return fmt.Appendf(nil, "%d;%du", code, held)
}

// subfield returns the number after the nth colon of the first parameter, or 0.
func subfield(params string, n int) rune {
	first, _, _ := strings.Cut(params, ";")
	parts := strings.Split(first, ":")
	if n >= len(parts) {
		return 0
	}
	number, _ := strconv.ParseInt(parts[n], 10, 32)
	return rune(number)
}

// shortcutKey picks between a key's character and its position, which is 0 if unknown.
// An ASCII character is kept, so that Ctrl+C on Dvorak is the key that types c.
func shortcutKey(code, position rune) rune {
	switch {
	case code == '\'' && position == 'w', code == '.' && position == '/': // on Hebrew and Russian layouts
		return position
	case code < utf8.RuneSelf, unicode.Is(unicode.Co, code): // Keys such as F13 have private code points.
		return code
	case position != 0:
		return position
	}
	key, _ := usualPosition(code)
	return key
}

const usLetters = "qwertyuiopasdfghjklzxcvbnm"

// layouts has what the keys of usLetters type in each script's most common layout.
var layouts = []string{
	"йцукенгшщзфывапролдячсмить", // Russian
	"йцукенгшўзфівапролдячсміть", // Ukrainian and Belarusian
	";ςερτυθιοπασδφγηξκλζχψωβνμ", // Greek
	"/'קראטוןםפשדגכעיחלךזסבהנמצ", // Hebrew
	"ضصثقفغعهخحشسيبلاتنمئءؤرﻻىة", // Arabic
	"ضصثقفغعهخحشسیبلاتنمظطزرذدپ", // Persian
	"ๆไำพะัีรนยฟหกดเ้่าสผปแอิืท", // Thai
	"ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", // Korean
}

// usualPosition returns the US key that types r in a common layout, for a terminal that does
// not report positions. It returns r itself if no layout has r.
func usualPosition(r rune) (key rune, known bool) {
	for _, layout := range layouts {
		if i := slices.Index([]rune(layout), unicode.ToLower(r)); i >= 0 {
			return rune(usLetters[i]), true
		}
	}
	return r, false
}
