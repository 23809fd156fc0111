package connect

import (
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
	hash := sha256.New()
	if _, err := io.Copy(hash, r.Body); err != nil {
		return err
	}
	r.Body, err = r.GetBody()
	if err != nil {
		return err
	}
	service := "bedrock"
	if strings.HasPrefix(r.URL.Host, "bedrock-mantle.") {
		service = "bedrock-mantle"
	}
	return v4.NewSigner().SignHTTP(r.Context(), credentials, r, hex.EncodeToString(hash.Sum(nil)), service, e.Region, time.Now())
}
