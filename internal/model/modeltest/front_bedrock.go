package modeltest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// BedrockFront starts an imitation of Bedrock's runtime in a region, and returns its URL. It accepts
// secret as a bearer token, or as the secret access key of a signed request.
func (s *Server) BedrockFront(t testing.TB, region, secret string) string {
	return Front(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		model, invokes := strings.CutSuffix(strings.TrimPrefix(r.URL.Path, "/model/"), "/invoke-with-response-stream")
		switch {
		case hasTwoCredentials(w, r):
		case bearer(r.Header) != secret && !isSigned(r, body, region, secret):
			Refuse(w, http.StatusForbidden, "The request signature we calculated does not match the signature you provided.")
		case strings.HasPrefix(r.URL.Path, "/openai/v1/"):
			s.Pass(w, r, strings.TrimPrefix(r.URL.Path, "/openai"), body)
		case invokes:
			reply := httptest.NewRecorder()
			s.passHostedClaude(reply, r, body, model, "bedrock-2023-05-31")
			writeFrames(w, reply)
		default:
			Refuse(w, http.StatusNotFound, "UnknownOperationException")
		}
	})
}

// isSigned checks a Signature Version 4 against the request as it arrived.
func isSigned(r *http.Request, body []byte, region, secret string) bool {
	form := `^AWS4-HMAC-SHA256 Credential=\w+/(\d{8}/` + region + `/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`
	match := regexp.MustCompile(form).FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return false
	}
	scope, signedHeaders, signature := match[1], match[2], match[3]
	headers := r.Header.Clone()
	headers.Set("Host", r.Host)
	var lines string
	for name := range strings.SplitSeq(signedHeaders, ";") {
		lines += name + ":" + strings.Join(headers.Values(name), ",") + "\n"
	}
	path := strings.NewReplacer("%", "%25", ":", "%3A").Replace(r.URL.EscapedPath())
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x", r.Method, path, r.URL.Query().Encode(), lines, signedHeaders, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return signature == fmt.Sprintf("%x", key)
}

// writeFrames sends each event of a reply as a frame of AWS's binary event stream.
func writeFrames(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	if reply.Code != http.StatusOK {
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
		return
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	// A header is its name's length, its name, 7 for a string, its value's length and its value.
	const headers = "\x0d:message-type\x07\x00\x05event" + "\x0b:event-type\x07\x00\x05chunk"
	for line := range bytes.Lines(reply.Body.Bytes()) {
		data, isData := bytes.CutPrefix(bytes.TrimSpace(line), []byte("data: "))
		if !isData {
			continue
		}
		payload, _ := json.Marshal(map[string][]byte{"bytes": data})
		frame := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
		frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
		frame = append(append(frame, headers...), payload...)
		_, _ = w.Write(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
	}
}
