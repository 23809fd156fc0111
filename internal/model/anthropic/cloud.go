package anthropic

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"

	"agent/internal/config"
)

// bedrockOptions make the SDK call InvokeModelWithResponseStream and convert the reply's binary frames to
// events. The SDK requires a credential, so it gets an empty one, and the transport replaces that header.
func bedrockOptions(e config.Endpoint) []option.RequestOption {
	return []option.RequestOption{
		option.WithHeader("Anthropic-Version", "bedrock-2023-05-31"),
		bedrock.WithConfig(aws.Config{Region: e.Region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider("")}),
	}
}

// vertexOptions move the model's name into the path and the API version into the body. The SDK's own
// vertex package does the same, but would link in all of Google's API client.
func vertexOptions(e config.Endpoint) []option.RequestOption {
	toModel := func(r *http.Request, next option.MiddlewareNext) (res *http.Response, err error) {
		root := strings.TrimSuffix(r.URL.EscapedPath(), "/v1/messages")
		if !strings.Contains(root, "/projects/") {
			root += "/v1"
		}
		r.URL.RawPath = root + "/publishers/anthropic/models/" + url.PathEscape(e.ID) + ":streamRawPredict"
		r.URL.Path, err = url.PathUnescape(r.URL.RawPath)
		if err != nil {
			return nil, err
		}
		return next(r)
	}
	return []option.RequestOption{
		option.WithHeaderDel("Anthropic-Version"), option.WithJSONSet("anthropic_version", "vertex-2023-10-16"),
		option.WithJSONDel("model"), option.WithMiddleware(toModel),
	}
}
