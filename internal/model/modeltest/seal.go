package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

// seal is the content of a signature or of encrypted reasoning. It holds all
// that checking it takes, so a session can go on with another server.
type seal struct {
	API       API
	Model     string
	Reasoning string
	// Part is what the seal came with, and Prefix a digest of what came before.
	Part, Prefix string
}

func (r Request) seal(reasoning, part, prefix string) string {
	data, _ := json.Marshal(seal{r.API, r.Model, reasoning, part, prefix})
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(append(sum[:], data...))
}

// unseal requires that this API and model issued text.
func (r Request) unseal(text string) (seal, error) {
	var s seal
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < sha256.Size || [sha256.Size]byte(data) != sha256.Sum256(data[sha256.Size:]) || json.Unmarshal(data[sha256.Size:], &s) != nil {
		return s, errors.New("the reasoning's signature is not one that the server issued")
	}
	if s.API != r.API || s.Model != r.Model {
		return s, anotherModels(s.Model)
	}
	return s, nil
}

func anotherModels(model string) error {
	return fmt.Errorf("the reasoning is another model's, that of %s", model)
}

// digest is the same for values whose JSON means the same.
func digest(values ...any) string {
	var plain any
	data, _ := json.Marshal(values)
	_ = json.Unmarshal(data, &plain)
	data, _ = json.Marshal(plain)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
