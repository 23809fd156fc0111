package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// The clouds that host models behind addresses and a sign-in of their own. Each is
// also the name of a built-in provider.
const (
	Azure   = "azure"
	Bedrock = "bedrock"
	Vertex  = "vertex"
)

// Clouds lists Azure, Bedrock and Vertex.
var Clouds = []string{Azure, Bedrock, Vertex}

var cloudProviders = []Provider{
	{Name: Azure, Cloud: Azure, About: "Azure OpenAI", urlEnv: "AZURE_OPENAI_ENDPOINT", KeyEnv: "AZURE_OPENAI_API_KEY", secondKeyEnv: "AZURE_OPENAI_AD_TOKEN", NeedsKey: true},
	{Name: Bedrock, Cloud: Bedrock, About: "Amazon Bedrock, with a key or your AWS sign-in", urlEnv: "ANTHROPIC_BEDROCK_BASE_URL", KeyEnv: "AWS_BEARER_TOKEN_BEDROCK"},
	{Name: Vertex, Cloud: Vertex, About: "Google's Vertex AI, with a key or your gcloud sign-in", urlEnv: "GOOGLE_VERTEX_BASE_URL", KeyEnv: "GOOGLE_CLOUD_API_KEY"},
}

// CloudAt names the cloud whose model service is at a URL, and is empty for any other host.
func CloudAt(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
	}
	switch {
	case endsIn(".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"):
		return Azure
	case strings.HasPrefix(host, "bedrock-") && matches(`^bedrock-(runtime|mantle)(-fips)?\.[a-z]+(-[a-z]+)+-\d\.(amazonaws\.com|api\.aws)$`, host):
		return Bedrock
	case endsIn(".googleapis.com") && matches(`^([\w-]+-)?aiplatform(\.\w+\.rep)?\.googleapis\.com$`, host):
		return Vertex
	}
	return ""
}

// cloud says which cloud the table of that name describes, if any. A table that is
// named after a cloud but has some other address is an ordinary provider.
func (t providerTable) cloud(name string) string {
	if t.Cloud != "" || !slices.Contains(Clouds, name) {
		return t.Cloud
	}
	if t.BaseURL == "" || t.Region != "" || t.Project != "" || CloudAt(t.BaseURL) == name && pathOf(t.BaseURL) == "" {
		return name
	}
	return ""
}

// withRegion fills in a cloud's region and project from the environment, and its
// address from the region. Here the config overrides the environment, because these
// variables are usually set for other programs.
func (c *Config) withRegion(p Provider) Provider {
	var usualURL string
	switch p.Cloud {
	case Bedrock:
		if CloudAt(p.URL) == Bedrock {
			p.Region = strings.Split(p.URL, ".")[1] // A signature is valid only for the host's region.
		}
		p.Region = cmp.Or(p.Region, c.env("AWS_REGION"), c.env("AWS_DEFAULT_REGION"))
		if p.Region != "" {
			usualURL = "https://bedrock-runtime." + p.Region + ".amazonaws.com"
		}
	case Vertex:
		p.Project = cmp.Or(p.Project, c.env("GOOGLE_CLOUD_PROJECT"), c.env("ANTHROPIC_VERTEX_PROJECT_ID"))
		p.Region = cmp.Or(p.Region, c.env("GOOGLE_CLOUD_LOCATION"), c.env("GOOGLE_CLOUD_REGION"), c.env("CLOUD_ML_REGION"), "global")
		usualURL = vertexURL(p.Region)
	default:
		return p
	}
	if !isRegion(p.Region) {
		p.Problem = cmp.Or(p.Problem, fmt.Errorf("the region %q of %s %s", p.Region, p.Name, wantRegion))
		return p
	}
	p.URL = cmp.Or(p.URL, usualURL)
	return p
}

const wantRegion = "must be a name such as us-east-1 or europe-west4"

// isRegion reports whether name is empty or can be one label of a host name.
func isRegion(name string) bool {
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func vertexURL(region string) string {
	switch region {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com"
	default:
		return "https://" + region + "-aiplatform.googleapis.com"
	}
}

// route returns the API and the base URL for one of p's models. A cloud serves each
// maker's models in that maker's API, under a path of its own.
func (p Provider) route(id string) (api, base string) {
	isClaude, path := strings.Contains(strings.ToLower(id), "claude"), pathOf(p.URL)
	api, base = p.API, p.URL
	switch p.Cloud {
	case Azure:
		switch {
		case api != "":
		case strings.Contains(path, "/deployments/"):
			api = ChatAPI
		case isClaude && path == "", strings.Contains(path, "/anthropic"):
			api = MessagesAPI
		default:
			api = ResponsesAPI
		}
		if path == "" {
			base += azurePath(api, id, p.query)
		}
	case Bedrock:
		// The ARN of an inference profile does not say which model is behind it.
		if api == "" && (isClaude || strings.HasPrefix(id, "arn:")) {
			api = MessagesAPI
		}
		api = cmp.Or(api, ChatAPI)
		if path == "" && api != MessagesAPI {
			base += "/openai/v1"
		} else if path == "" && strings.Contains(base, "//bedrock-mantle.") {
			base += "/anthropic"
		}
	case Vertex:
		if api == "" && isClaude {
			api = MessagesAPI
		}
		api, base = cmp.Or(api, GeminiAPI), strings.TrimSuffix(base, "/v1")
	}
	return api, withoutRoute(base, api)
}

// azurePath returns the path to append to a resource's address that has none. An
// api-version with a date selects the older paths, from before /openai/v1.
func azurePath(api, deployment, query string) string {
	switch dated := strings.Contains(query, "api-version=20"); {
	case api == MessagesAPI:
		return "/anthropic"
	case dated && api == ChatAPI:
		return "/openai/deployments/" + url.PathEscape(deployment)
	case dated:
		return "/openai"
	default:
		return "/openai/v1"
	}
}
