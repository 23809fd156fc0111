package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

// signature is the content of a thinking signature or of encrypted reasoning. It holds everything needed
// to verify it, so a session can continue on another Server.
type signature struct {
	API       API
	Model     string
	Reasoning string
	// Part identifies the part that was signed, and Prefix is a digest of the conversation before it.
	Part, Prefix string
}

// sign returns a signature that verifySignature accepts.
func (r Request) sign(reasoning, part, prefix string) string {
	data, _ := json.Marshal(signature{r.API, r.Model, reasoning, part, prefix})
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(append(sum[:], data...))
}

// verifySignature decodes text, and fails unless it was issued for r's API and model.
func (r Request) verifySignature(text string) (signature, error) {
	var s signature
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < sha256.Size || [sha256.Size]byte(data) != sha256.Sum256(data[sha256.Size:]) || json.Unmarshal(data[sha256.Size:], &s) != nil {
		return s, errors.New("the reasoning's signature is not one that the server issued")
	}
	if s.API != r.API || s.Model != r.Model {
		return s, foreignReasoningError(s.Model)
	}
	return s, nil
}

func foreignReasoningError(model string) error {
	return fmt.Errorf("the reasoning is another model's, that of %s", model)
}

// digest hashes values as JSON, ignoring white space and the order of keys.
func digest(values ...any) string {
	var plain any
	data, _ := json.Marshal(values)
	_ = json.Unmarshal(data, &plain)
	data, _ = json.Marshal(plain)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
