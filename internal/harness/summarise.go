package harness

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"agent/assets"
	"agent/internal/model"
	"agent/internal/tool/repair"
	"agent/internal/transcript"
)

const (
	// maxPieceAttempts limits the tries at summarising one piece. Each retry halves the piece.
	maxPieceAttempts = 3
	// summaryTokens is enough for any summary. If a summary is cut off with
	// less room than this, its piece was too long.
	summaryTokens = 4096
)

// pieceSize returns how many bytes the summariser reads at once in a window of room tokens. The size is
// reduced if the server has counted well over our estimate, since some servers silently drop the excess.
func (r *run) pieceSize(room int) int {
	size := room * compactAtWindow / 100 * bytesPerToken
	if counted, estimated := r.history.counted(), r.estimate()*11/10; counted > estimated {
		return max(size*estimated/counted, size/2)
	}
	return size
}

// summarise has the model read all of a conversation, in pieces of about size bytes. Each
// piece comes with the summary of those before it, so the last summary covers them all.
func (r *run) summarise(ctx context.Context, conversation string, size int) (summary string, usage transcript.Usage, err error) {
	for attempt := 1; conversation != ""; {
		piece := firstPiece(conversation, max(size-len(summary), size/4, minCutBytes))
		req := summaryRequest(summary, piece)
		req.Room = r.roomAfter(textTokens(req))
		reply, err := r.stream(ctx, req, false)
		usage.Add(withCost(reply.Usage, r.Price))
		if tooLong := faultOf(err) == model.Overflow || reply.Truncated && req.Room < summaryTokens; tooLong && attempt < maxPieceAttempts {
			size, attempt = (len(summary)+len(piece))/2, attempt+1
			continue
		}
		summary = strings.TrimSpace(reply.Text)
		switch {
		case err != nil:
		case summary == "":
			err = errors.New("the summary was empty")
		case repair.MarkedCall(summary, r.toolNames()):
			err = errors.New("the model wrote a tool call in the place of a summary")
		case reply.Truncated:
			err = errors.New("the summary was cut off")
		}
		if err != nil {
			return "", usage, err
		}
		conversation, attempt = conversation[len(piece):], 1
	}
	return summary, usage, nil
}

func summaryRequest(earlier, piece string) model.Request {
	text := "<conversation>\n" + piece + "\n</conversation>\n\nSummarise this conversation."
	if earlier != "" {
		text = "<summary>\n" + earlier + "\n</summary>\n\n" + text +
			" The summary above covers how it began. Yours replaces that one too, so keep all of it that still matters."
	}
	return model.Request{System: assets.Prompt("compact"), Messages: []model.Message{{Role: model.User, Text: text}}}
}

// firstPiece returns at most size bytes from the start of text. It prefers to end before a user's message,
// then at a line break, then at a space, as long as that keeps at least half of size.
func firstPiece(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for _, boundary := range []string{"\n" + userPrefix, "\n", " "} {
		if at := strings.LastIndex(text[:size], boundary); at >= size/2 {
			return text[:at+1]
		}
	}
	for least := size - utf8.UTFMax; size > least && !utf8.RuneStart(text[size]); {
		size--
	}
	return text[:size]
}
