package exchange

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

func TestAnUnknownHostIsNotTriedAgain(t *testing.T) {
	unknownHost := &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", IsNotFound: true}}
	if got := toModelError(config.Endpoint{}, model.Request{}, unknownHost); got.Fault != model.Permanent {
		t.Errorf("got %+v", got)
	}
}

func TestDelaysInAnErrorsText(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"Limit 30000, Used 29000. Please try again in 11.8s. Visit": 11800 * time.Millisecond,
		"Please retry in 350ms":                     350 * time.Millisecond,
		"Retry after 20 seconds.":                   20 * time.Second,
		"try again in 1m5s":                         65 * time.Second,
		"Try again in about 1 minute and 5 seconds": 65 * time.Second,
		"Please wait 2 hours before retrying":       2 * time.Hour,
		"try again in 99999999999999999999 days":    longestDelay,
		"try again with 5 more credits":             0,
		"The limit is 3 requests in 60 seconds":     0,
	} {
		if got := (&serverError{message: message}).retryAfter(); got != want {
			t.Errorf("%q gives %v, want %v", message, got, want)
		}
	}
}

func TestErrorCodes(t *testing.T) {
	for err, want := range map[error]transcript.ErrorCode{
		&serverError{status: 401}:                                    transcript.AuthError,
		&serverError{status: 400, code: "API_KEY_INVALID"}:           transcript.AuthError,
		&serverError{status: 429, message: "prompt is too long"}:     transcript.RateLimitError,
		&serverError{status: 402}:                                    transcript.RateLimitError,
		&serverError{status: 403, message: "Insufficient balance"}:   transcript.RateLimitError,
		&serverError{code: "rate_limit_error"}:                       transcript.RateLimitError,
		&serverError{status: 400, message: "the prompt is too long"}: transcript.ContextError,
		&serverError{status: 503}:                                    transcript.ProviderError,
		ErrWindowFull:                                                transcript.ContextError,
		errIdleTimeout:                                               transcript.TimeoutError,
		errTooLong:                                                   transcript.LoopError,
		errUnfinished:                                                transcript.ProviderError,
	} {
		if got := transcript.CodeOf(toModelError(config.Endpoint{}, model.Request{}, err)); got != want {
			t.Errorf("%#v gives %q, want %q", err, got, want)
		}
	}
}

func TestCertificateAdvice(t *testing.T) {
	for _, c := range []struct {
		err          error
		system, want string
	}{
		{x509.UnknownAuthorityError{}, "linux", "SSL_CERT_FILE"},
		{x509.UnknownAuthorityError{}, "darwin", "keychain"},
		{x509.UnknownAuthorityError{}, "windows", "Trusted Root"},
		{x509.CertificateInvalidError{Reason: x509.Expired}, "linux", "expired"},
		{x509.HostnameError{}, "linux", "another host"},
	} {
		if got := certificateAdvice(&tls.CertificateVerificationError{Err: c.err}, c.system); !strings.Contains(got, c.want) {
			t.Errorf("%T on %s gives %q", c.err, c.system, got)
		}
	}
}
