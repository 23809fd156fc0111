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

// bedrockOptions have the SDK turn a request into a call of InvokeModelWithResponseStream,
// and the frames of the reply into events. The SDK insists on a credential, but the
// transport replaces that header.
func bedrockOptions(e config.Endpoint) []option.RequestOption {
	return []option.RequestOption{
		option.WithHeader("Anthropic-Version", "bedrock-2023-05-31"),
		bedrock.WithConfig(aws.Config{Region: e.Region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider("")}),
	}
}

// vertexOptions move the model into the path and the version into the body. The SDK's
// own package for Vertex would bring in all of Google's API client for that.
func vertexOptions(e config.Endpoint) []option.RequestOption {
	toModel := func(r *http.Request, next option.MiddlewareNext) (res *http.Response, err error) {
		root := strings.TrimSuffix(r.URL.EscapedPath(), "/v1/messages")
		if !strings.Contains(root, "/projects/") {
			root += "/v1"
		}
		r.URL.RawPath = root + "/publishers/anthropic/models/" + url.PathEscape(e.ID) + ":streamRawPredict"
		if r.URL.Path, err = url.PathUnescape(r.URL.RawPath); err != nil {
			return nil, err
		}
		return next(r)
	}
	return []option.RequestOption{
		option.WithHeaderDel("Anthropic-Version"), option.WithJSONSet("anthropic_version", "vertex-2023-10-16"),
		option.WithJSONDel("model"), option.WithMiddleware(toModel),
	}
}
