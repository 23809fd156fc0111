package connect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"agent/internal/config"
)

// awsChains maps a region to its credential chain, which caches and renews credentials.
var awsChains sync.Map

func awsCredentials(ctx context.Context, region string) (aws.Credentials, error) {
	if chain, ok := awsChains.Load(region); ok {
		credentials, err := chain.(aws.CredentialsProvider).Retrieve(ctx)
		if err != nil {
			awsChains.Delete(region)
		}
		return credentials, err
	}
	// The SDK's own logger would write over the screen.
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(region), awsconfig.WithLogger(logging.Nop{}))
	if err != nil {
		return aws.Credentials{}, err
	}
	credentials, err := settings.Credentials.Retrieve(ctx)
	// Credentials that never expire are not cached, so that a change to ~/.aws/credentials takes effect at
	// once.
	if err == nil && credentials.CanExpire {
		awsChains.Store(region, settings.Credentials)
	}
	return credentials, err
}

// signForBedrock signs r with Signature Version 4. Nothing in r may change afterwards.
func signForBedrock(r *http.Request, e config.Endpoint) error {
	credentials, err := awsCredentials(r.Context(), e.Region)
	if err != nil {
		return &SignInError{"AWS", "run `aws sso login`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK", err}
	}
	sum, err := hashBody(r)
	if err != nil {
		return err
	}
	service := "bedrock"
	if strings.HasPrefix(r.URL.Host, "bedrock-mantle.") {
		service = "bedrock-mantle"
	}
	return v4.NewSigner().SignHTTP(r.Context(), credentials, r, hex.EncodeToString(sum), service, e.Region, time.Now())
}

// hashBody returns the SHA-256 of r's body, and leaves the body ready to be read again. It buffers the
// body only if r has no GetBody.
func hashBody(r *http.Request) (sum []byte, err error) {
	hash := sha256.New()
	if r.Body == nil {
		return hash.Sum(nil), nil
	}
	defer r.Body.Close()
	if r.GetBody == nil {
		body, err := io.ReadAll(io.TeeReader(r.Body, hash))
		r.Body = io.NopCloser(bytes.NewReader(body))
		return hash.Sum(nil), err
	}
	_, err = io.Copy(hash, r.Body)
	if err == nil {
		r.Body, err = r.GetBody()
	}
	return hash.Sum(nil), err
}
