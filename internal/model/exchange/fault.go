package exchange

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// Servers have no common code for these faults, only wordings.
const (
	overflowWords = `prompt is too long|input is too long|input token count|maximum (context|prompt) length|` +
		`exceed(s|ed)? (the )?(\w+ )?context (window|size|length|limit)|context[ _](length|window|size)[ _](has been )?exceeded|` +
		`(greater|longer) than the (model's )?(context|maximum model) length|context length of only|reduce the length of the messages|` +
		`exceeded model token limit|context window exceeds|prompt token count of [\d,]+ exceeds|max_prompt_tokens_exceeded|` +
		`prompt (too long|exceeds max)|input token length too long|range of input length|maximum allowed input length|` +
		`tokens in request more than max|input tokens exceed|too many (input|prompt) tokens|inputs. tokens \+ .max_new_tokens`
	mediaWords = `image|\bvision\b|multi-?modal|mmproj|\bpdf\b|file_data|file input|content(\[\]\.| |_| part )type|unknown variant .file|content.{0,20}must be a string|should be .input text|invalid message format`
	// A limit for the minute is no spent quota, though Google words the two alike.
	quotaWords = `insufficient_quota|exceeded_current_quota|billing_(error|hard_limit|not_active)|credit balance|insufficient (balance|credits)|spend(ing)?[ _](limit|cap)|perday|limit: 0\b`
	// Inside a stream there is no status to say that the request is to blame.
	blameWords = `\binvalid_|authentication_error|permission_error|not_found_error|_policy|(?i:validationexception)`
)

// The ways in which a stream fails to end in a reply.
var (
	errCut     = errors.New("the stream closed before the reply was finished")
	errGarbled = errors.New("the stream broke off in an event that is not JSON")
	// ErrAbandoned is a reply that the server ended for a reason that may pass.
	ErrAbandoned = errors.New("the server gave up in the middle of the reply")
	// ErrWindowFull is a reply that the server ended because the context window was full.
	ErrWindowFull = errors.New("the context window filled up before the reply was finished")
)

// Filtered is a reply that the provider stopped on purpose. It holds the reason given.
type Filtered string

func (f Filtered) Error() string {
	return fmt.Sprintf("the provider's content filter stopped the reply (%s): reword the request, or use another model", string(f))
}

// Mentions says whether err is a failed request whose message holds words.
func Mentions(err error, words string) bool {
	failed, ok := errors.AsType[*model.Error](err)
	return ok && strings.Contains(failed.Message, words)
}

const maxQuoteRunes = 400

// explain turns the failure of req into a fault, a code and one line for the user.
func explain(e config.Endpoint, req model.Request, err error) *model.Error {
	if r, ok := errors.AsType[*refusal](err); ok {
		fault := r.fault(e, req)
		return &model.Error{Fault: fault, Code: r.errorCode(fault), Message: r.describe(e), RetryAfter: r.retryAfter(), Cause: r}
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	fault, code, message := model.Transient, transcript.ProviderError, ""
	switch {
	case errors.Is(err, errSilent):
		code = transcript.TimeoutError
		message = fmt.Sprintf("%s sent nothing for %v; if it is only slow, raise stream_timeout_seconds in the config", e.Name, e.StreamTimeout)
	case errors.Is(err, errCut), errors.Is(err, errGarbled), errors.Is(err, ErrAbandoned):
		message = e.Name + ": " + quote(e, err.Error())
	case errors.Is(err, ErrWindowFull):
		fault, code, message = model.Overflow, transcript.ContextError, e.Name+": "+err.Error()
	case errors.Is(err, errEndless):
		fault, code, message = model.Permanent, transcript.LoopError, e.Name+": "+err.Error()
	case errors.As(err, new(Filtered)):
		fault, message = model.Permanent, e.Name+": "+quote(e, err.Error())
	case errors.As(err, new(*tls.CertificateVerificationError)):
		fault, message = model.Permanent, fmt.Sprintf("cannot verify %s (%s): %s", e.BaseURL, quote(e, err.Error()), certificateAdvice(err, runtime.GOOS))
	case unreachable(err):
		fault, message = model.Permanent, fmt.Sprintf("cannot reach %s (%s): check the URL, and that the server is running", e.BaseURL, quote(e, err.Error()))
	default:
		message = fmt.Sprintf("the connection to %s failed: %s", e.BaseURL, quote(e, err.Error()))
	}
	return &model.Error{Fault: fault, Code: code, Message: transcript.Line(message), Costly: errors.Is(err, errSilent) || errors.Is(err, ErrAbandoned)}
}

// unreachable tells a wrong address from a connection that broke or timed out.
func unreachable(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return !op.Timeout()
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return notTLS || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "malformed HTTP")
}

func (r *refusal) outOfQuota() bool {
	return r.status == http.StatusPaymentRequired || matchesAll(r.words(), quotaWords)
}

func (r *refusal) badKey() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		matchesAll(strings.ToLower(r.code), `api_key_invalid|invalid_api_key|authentication_error|permission_error`)
}

// mayBlameRequest says whether the wording is worth reading for a fault in the request.
// Local servers blame the request with a 500 too. Other statuses mean what they
// say: a 429 that counts tokens is no overflow.
func (r *refusal) mayBlameRequest() bool {
	return slices.Contains([]int{0, 400, 404, 413, 415, 422, 500}, r.status)
}

func (r *refusal) errorCode(fault model.Fault) transcript.ErrorCode {
	switch {
	case fault == model.Overflow:
		return transcript.ContextError
	case r.outOfQuota(), r.status == http.StatusTooManyRequests, r.status == 0 && matchesAll(r.words(), `rate.?limit|too.many.requests`):
		return transcript.RateLimitError
	case r.badKey():
		return transcript.AuthError
	default:
		return transcript.ProviderError
	}
}

func (r *refusal) fault(e config.Endpoint, req model.Request) model.Fault {
	if r.outOfQuota() {
		return model.Permanent
	}
	if r.mayBlameRequest() {
		words := r.words()
		if matchesAll(words, overflowWords) {
			return model.Overflow
		}
		// The name in "llama3.2-vision not found" says nothing about an image.
		if id := strings.ToLower(e.ID); matchesAll(id, mediaWords) {
			words = strings.ReplaceAll(words, id, "")
		}
		hasMedia := slices.ContainsFunc(req.Messages, func(m model.Message) bool { return len(m.Media) > 0 })
		if hasMedia && matchesAll(words, mediaWords) {
			return model.BadMedia
		}
	}
	switch {
	case r.status == http.StatusRequestEntityTooLarge:
		return model.Overflow
	case r.status == 0 && matchesAll(r.code, blameWords):
		return model.Permanent
	case r.status >= 500, slices.Contains([]int{0, 408, 409, 429}, r.status):
		return model.Transient
	default:
		return model.Permanent
	}
}

func (r *refusal) describe(e config.Endpoint) string {
	said := quote(e, r.message)
	if said != "" {
		said = ": " + said
	}
	answer := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.Name, r.status, http.StatusText(r.status))) + said
	// The other two adapters add the version themselves.
	usualEnd := ", which usually ends in /v1"
	if e.API == config.MessagesAPI || e.API == config.GeminiAPI {
		usualEnd = ""
	}
	var line string
	switch {
	case r.outOfQuota():
		line = e.Name + " is out of quota or credit" + said + "; see to the account, or use another model"
	case r.status == 0:
		line = e.Name + " failed" + said
	case r.status < 300 && r.page:
		line = e.BaseURL + " answered with a web page, not a model's reply: use the URL of its API" + usualEnd
	case r.status < 300:
		line = e.BaseURL + " did not answer with an event stream: use a server that can stream"
	case r.status < 400:
		line = fmt.Sprintf("%s redirects to %s: correct the base URL", e.BaseURL, quote(e, cmp.Or(r.header.Get("Location"), "another address")))
	case r.badKey():
		line = answer + "; " + keyAdvice(e)
	case r.status == http.StatusNotFound && strings.HasSuffix(e.BaseURL, "/v1"):
		line = fmt.Sprintf("%s; check the model's name and the base URL %s", answer, e.BaseURL)
	case r.status == http.StatusNotFound, r.status == http.StatusMethodNotAllowed:
		line = fmt.Sprintf("%s; check the model's name and the base URL %s%s", answer, e.BaseURL, usualEnd)
	default:
		line = answer
	}
	return transcript.Line(line)
}

func keyAdvice(e config.Endpoint) string {
	switch {
	case e.KeyEnv == "":
		return fmt.Sprintf("name a key's variable with key_env under [providers.%s] in the config", e.Provider)
	case e.Key == "":
		return "set " + e.KeyEnv
	default:
		return "check " + e.KeyEnv
	}
}

// quote makes a server's words short, and takes out the key, which some repeat.
func quote(e config.Endpoint, text string) string {
	// A shorter key is a placeholder, and its letters are in ordinary words.
	if len(e.Key) > 3 {
		text = strings.ReplaceAll(text, e.Key, "[key]")
	}
	runes := []rune(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."))
	if len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "…"
	}
	return string(runes)
}
