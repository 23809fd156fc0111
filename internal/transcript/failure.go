package transcript

import "errors"

// ErrorCode tells a script why a run failed.
type ErrorCode string

// The reasons for which a run fails.
const (
	AuthError      ErrorCode = "auth"       // the key is missing, wrong or not permitted
	RateLimitError ErrorCode = "rate_limit" // a rate limit that did not pass, or no quota or credit
	ContextError   ErrorCode = "context"    // the conversation does not fit the model's window
	TruncatedError ErrorCode = "truncated"  // the model kept running into its output limit
	EmptyError     ErrorCode = "empty"      // the model kept replying with no answer and no call
	LoopError      ErrorCode = "loop"       // the model kept repeating itself
	BudgetError    ErrorCode = "budget"     // a limit that the user set is used up
	SchemaError    ErrorCode = "schema"     // the answer kept failing to fit the schema that the user gave
	TimeoutError   ErrorCode = "timeout"    // the turn's time is up, or the server stayed silent
	ProviderError  ErrorCode = "provider"   // any other failure of the model's server
	InternalError  ErrorCode = "internal"   // any other failure, such as a full disk
)

// Failure is an error that has a code.
type Failure interface {
	error
	ErrorCode() ErrorCode
}

// WithCode attaches a code to err. The code takes precedence over that of any error that err wraps.
func WithCode(code ErrorCode, err error) error { return codedError{err, code} }

// CodeOf returns the code of the outermost Failure in err, or else InternalError.
func CodeOf(err error) ErrorCode {
	if failure, ok := errors.AsType[Failure](err); ok {
		return failure.ErrorCode()
	}
	return InternalError
}

// Fail marks the run as failed with err.
func (r *Result) Fail(err error) { r.Status, r.Error, r.ErrorCode = Failed, err.Error(), CodeOf(err) }

type codedError struct {
	error
	code ErrorCode
}

func (e codedError) ErrorCode() ErrorCode { return e.code }
func (e codedError) Unwrap() error        { return e.error }
