package exchange

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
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
	"agent/internal/model/connect"
	"agent/internal/redact"
	"agent/internal/transcript"
)

// Servers share no error codes for these faults, so they are recognised by their messages.
const (
	overflowPattern = `prompt is too long|input is too long|input token count|maximum (context|prompt) length|` +
		`exceed(s|ed)? (the )?(\w+ )?context (window|size|length|limit)|context[ _](length|window|size)[ _](has been )?exceeded|` +
		`(greater|longer) than the (model's )?(context|maximum model) length|context length of only|reduce the length of the messages|` +
		`exceeded model token limit|context window exceeds|prompt token count of [\d,]+ exceeds|max_prompt_tokens_exceeded|` +
		`prompt (too long|exceeds max)|input token length too long|range of input length|maximum allowed input length|` +
		`tokens in request more than max|input tokens exceed|too many (input|prompt) tokens|inputs. tokens \+ .max_new_tokens`
	mediaPattern = `image|\bvision\b|multi-?modal|mmproj|\bpdf\b|file_data|file input|content(\[\]\.| |_| part )type|unknown variant .file|content.{0,20}must be a string|should be .input text|invalid message format`
	// Google describes a per-minute limit much like an exhausted quota, which must not match.
	quotaPattern = `insufficient_quota|exceeded_current_quota|billing_(error|hard_limit|not_active)|credit balance|insufficient (balance|credits)|spend(ing)?[ _](limit|cap)|perday|limit: 0\b`
	// An error inside a stream has no HTTP status, so only its code shows that the request was bad.
	badRequestPattern = `\binvalid_|authentication_error|permission_error|not_found_error|_policy|(?i:validationexception)`
)

// These errors say why a stream did not yield a reply.
var (
	errUnfinished   = errors.New("the stream closed before the reply was finished")
	errInvalidEvent = errors.New("the stream broke off in an event that is not JSON")
	// ErrAborted means that the server ended the reply early, and that a retry may succeed.
	ErrAborted = errors.New("the server gave up in the middle of the reply")
	// ErrWindowFull means that the server ended the reply because the context window was full.
	ErrWindowFull = errors.New("the context window filled up before the reply was finished")
)

// Filtered is the error for a reply that the provider's content filter stopped. Its value is the
// provider's reason.
type Filtered string

func (f Filtered) Error() string {
	return fmt.Sprintf("the provider's content filter stopped the reply (%s): reword the request, or use another model", string(f))
}

const maxExcerptRunes = 400

// toModelError turns the failure of req into a *model.Error whose message holds no secret.
func toModelError(e config.Endpoint, req model.Request, err error) *model.Error {
	if failed, ok := errors.AsType[*model.Error](err); ok {
		return failed
	}
	// If the address has worked before, the server is restarting or the network is down.
	if op, ok := dialError(err); ok && connect.HasAnswered(e) {
		return &model.Error{Fault: model.Transient, Message: transcript.Line(fmt.Sprintf("%s can no longer be reached (%s)", e.BaseURL, excerpt(e, op.Error())))}
	}
	if signIn, ok := errors.AsType[*connect.SignInError](err); ok {
		return &model.Error{Code: transcript.AuthError, Message: transcript.Line(excerpt(e, signIn.Error()) + "; " + signIn.Advice)}
	}
	secrets := redactor(e)
	if r, ok := errors.AsType[*serverError](err); ok {
		r.message = secrets.Replace(r.message) // Do this first: shortening could cut a secret in two.
		r.fault = r.classify(e, req)
		return &model.Error{Fault: r.fault, Code: r.errorCode(), Message: secrets.Replace(r.describe(e)), RetryAfter: r.retryAfter(), Cause: r}
	}
	failed := connectionError(e, err)
	failed.Message = secrets.Replace(failed.Message)
	return failed
}

// connectionError classifies any failure of the connection or the stream that is not a serverError.
func connectionError(e config.Endpoint, err error) *model.Error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	fault, code, message := model.Transient, transcript.ProviderError, ""
	switch {
	case errors.Is(err, errIdleTimeout):
		code = transcript.TimeoutError
		message = fmt.Sprintf("%s sent nothing for %v; if it is only slow, raise stream_timeout_seconds in the config", e.Name, e.StreamTimeout)
	case errors.Is(err, errUnfinished), errors.Is(err, errInvalidEvent), errors.Is(err, ErrAborted):
		message = e.Name + ": " + excerpt(e, err.Error())
	case errors.Is(err, ErrWindowFull):
		fault, code, message = model.Overflow, transcript.ContextError, e.Name+": "+err.Error()
	case errors.Is(err, errTooLong):
		fault, code, message = model.Permanent, transcript.LoopError, e.Name+": "+err.Error()
	case errors.As(err, new(Filtered)):
		fault, message = model.Permanent, e.Name+": "+excerpt(e, err.Error())
	case errors.As(err, new(*tls.CertificateVerificationError)):
		fault, message = model.Permanent, fmt.Sprintf("cannot verify %s (%s): %s", e.BaseURL, excerpt(e, err.Error()), certificateAdvice(err, runtime.GOOS))
	case unreachable(err):
		fault, message = model.Permanent, fmt.Sprintf("cannot reach %s (%s): check the URL, and that the server is running", e.BaseURL, excerpt(e, err.Error()))
	default:
		message = fmt.Sprintf("the connection to %s failed: %s", e.BaseURL, excerpt(e, err.Error()))
	}
	return &model.Error{Fault: fault, Code: code, Message: transcript.Line(message), Costly: errors.Is(err, errIdleTimeout) || errors.Is(err, ErrAborted)}
}

// dialError finds in err a failure to connect to the server or to its proxy.
func dialError(err error) (*net.OpError, bool) {
	op, ok := errors.AsType[*net.OpError](err)
	return op, ok && (op.Op == "dial" || op.Op == "proxyconnect")
}

// unreachable reports whether err points to a wrong address, as opposed to a connection that broke or
// timed out.
func unreachable(err error) bool {
	if op, ok := dialError(err); ok {
		return !op.Timeout()
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return notTLS || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "malformed HTTP")
}

func (r *serverError) outOfQuota() bool {
	return r.status == http.StatusPaymentRequired || matchesAll(r.text(), quotaPattern)
}

func (r *serverError) badKey() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		matchesAll(strings.ToLower(r.code), `api_key_invalid|invalid_api_key|authentication_error|permission_error`)
}

// mayBeBadRequest reports whether the status could mean that the request was at fault, so that the message
// is worth matching. Local servers use 500 for that too. Other statuses are taken at face value: a 429
// that mentions tokens is not an overflow.
func (r *serverError) mayBeBadRequest() bool {
	return slices.Contains([]int{0, 400, 404, 413, 415, 422, 500}, r.status)
}

func (r *serverError) errorCode() transcript.ErrorCode {
	switch {
	case r.fault == model.Overflow:
		return transcript.ContextError
	case r.outOfQuota(), r.status == http.StatusTooManyRequests, r.status == 0 && matchesAll(r.text(), `rate.?limit|too.many.requests`):
		return transcript.RateLimitError
	case r.badKey():
		return transcript.AuthError
	default:
		return transcript.ProviderError
	}
}

func (r *serverError) classify(e config.Endpoint, req model.Request) model.Fault {
	if r.outOfQuota() {
		return model.Permanent
	}
	if r.mayBeBadRequest() {
		text := r.text()
		if matchesAll(text, overflowPattern) {
			return model.Overflow
		}
		// The name in "llama3.2-vision not found" says nothing about an image.
		if id := strings.ToLower(e.ID); matchesAll(id, mediaPattern) {
			text = strings.ReplaceAll(text, id, "")
		}
		hasMedia := slices.ContainsFunc(req.Messages, func(m model.Message) bool { return len(m.Media) > 0 })
		if hasMedia && matchesAll(text, mediaPattern) {
			return model.BadMedia
		}
	}
	switch {
	case r.status == http.StatusRequestEntityTooLarge:
		return model.Overflow
	case r.status == 0 && matchesAll(r.code, badRequestPattern):
		return model.Permanent
	case r.status >= 500, slices.Contains([]int{0, 408, 409, 429}, r.status):
		return model.Transient
	default:
		return model.Permanent
	}
}

// describe returns one line that tells the user what happened and what to do.
func (r *serverError) describe(e config.Endpoint) string {
	detail := excerpt(e, r.message)
	if detail != "" {
		detail = ": " + detail
	}
	summary := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.Name, r.status, http.StatusText(r.status))) + detail
	versionHint := ", which usually ends in /v1"
	if config.FindAPI(e.API).AddsVersion {
		versionHint = ""
	}
	var line string
	switch {
	case r.outOfQuota():
		line = e.Name + " is out of quota or credit" + detail + "; see to the account, or use another model"
	case r.status == 0:
		line = e.Name + " failed" + detail
	case r.status < 300 && r.isHTML:
		line = e.BaseURL + " answered with a web page, not a model's reply: use the URL of its API" + versionHint
	case r.status < 300:
		line = e.BaseURL + " did not answer with an event stream: use a server that can stream"
	case r.status < 400:
		line = fmt.Sprintf("%s redirects to %s: correct the base URL", e.BaseURL, excerpt(e, cmp.Or(r.header.Get("Location"), "another address")))
	case r.badKey():
		line = summary + "; " + keyAdvice(e)
	case r.status == http.StatusNotFound && strings.HasSuffix(e.BaseURL, "/v1"):
		line = fmt.Sprintf("%s; check the model's name and the base URL %s", summary, e.BaseURL)
	case r.status == http.StatusNotFound, r.status == http.StatusMethodNotAllowed:
		line = fmt.Sprintf("%s; check the model's name and the base URL %s%s", summary, e.BaseURL, versionHint)
	default:
		line = summary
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

// excerpt shortens a server's message to one line. It also removes the key, which some servers repeat.
func excerpt(e config.Endpoint, text string) string {
	// A shorter key is a placeholder such as "x", and replacing it would mangle ordinary words.
	if len(e.Key) > 3 {
		text = strings.ReplaceAll(text, e.Key, "[key]")
	}
	runes := []rune(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."))
	if len(runes) > maxExcerptRunes {
		return string(runes[:maxExcerptRunes]) + "…"
	}
	return string(runes)
}

// redactor returns a replacer that removes e's secrets from a server's message. Every value in the URL's
// query counts as a secret, except api-version and values short enough to be ordinary words.
func redactor(e config.Endpoint) *strings.Replacer {
	const shortest = 8
	secrets := slices.Clone(e.Secrets)
	for parameter := range strings.SplitSeq(e.Query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); name != "api-version" {
			unescaped, _ := url.QueryUnescape(value)
			secrets = append(secrets, value, unescaped)
		}
	}
	return redact.Replacer(secrets, shortest, "[key]")
}

// certificateAdvice tells the user what to do about a certificate that failed verification. The system
// argument is a value of runtime.GOOS.
func certificateAdvice(err error, system string) string {
	if errors.As(err, new(x509.HostnameError)) {
		return "the certificate is for another host: use a name that it lists in the base URL"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		if invalid.Reason == x509.Expired {
			return "the certificate has expired or is not yet valid: check this computer's clock, or have the certificate renewed"
		}
		return "the certificate is faulty: have the server's owner replace it"
	}
	// On macOS and Windows the system verifies certificates, and Go ignores SSL_CERT_FILE.
	const lead = "if the certificate is from your organisation's own authority, "
	switch system {
	case "darwin":
		return lead + "add the authority's certificate to the System keychain and set it to Always Trust"
	case "windows":
		return lead + "import the authority's certificate into Trusted Root Certification Authorities (certmgr.msc)"
	default:
		return lead + "trust it by setting SSL_CERT_FILE to the authority's PEM file, or by adding that file to the system's certificates"
	}
}
