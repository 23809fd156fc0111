package config

import "testing"

func TestACloudsAddressAndAPIFollowItsRegionAndTheModel(t *testing.T) {
	const azure = "https://lab.openai.azure.com"
	variables := env{"AWS_DEFAULT_REGION": "us-west-2", "AZURE_OPENAI_API_KEY": "k", "AZURE_OPENAI_ENDPOINT": azure + "/"}
	for _, c := range []struct{ name, file, api, url, region string }{
		{"azure/gpt-5.5", "", ResponsesAPI, azure + "/openai/v1", ""},
		{"azure/claude-opus-5", "", MessagesAPI, azure + "/anthropic", ""},
		{"azure/mine", "[providers.azure]\napi = 'chat'\nbase_url = 'https://b.openai.azure.com?api-version=2024-10-21'", ChatAPI, "https://b.openai.azure.com/openai/deployments/mine", ""},
		{"bedrock/us.anthropic.claude-opus-5", "", MessagesAPI, "https://bedrock-runtime.us-west-2.amazonaws.com", "us-west-2"},
		{"eu/qwen.qwen3", "[providers.eu]\ncloud = 'Bedrock'\nregion = 'eu-west-1'", ChatAPI, "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1", "eu-west-1"},
		{"bedrock/anthropic.claude-opus-5", "[providers.bedrock]\nbase_url = 'https://bedrock-mantle.us-east-1.api.aws'", MessagesAPI, "https://bedrock-mantle.us-east-1.api.aws/anthropic", "us-east-1"},
		{"vertex/gemini-3.8-flash", "", GeminiAPI, "https://aiplatform.googleapis.com", "global"},
		{"vertex/claude-opus-5", "[providers.vertex]\nregion = 'us-east5'", MessagesAPI, "https://us-east5-aiplatform.googleapis.com", "us-east5"},
		{"vertex/claude-opus-5", "[providers.vertex]\nregion = 'eu'", MessagesAPI, "https://aiplatform.eu.rep.googleapis.com", "eu"},
	} {
		e, err := mustLoad(t, c.file, variables).Resolve(c.name)
		must(t, err)
		same(t, []string{e.API, e.BaseURL, e.Region}, []string{c.api, c.url, c.region})
	}
	_, err := mustLoad(t, "", env{"AWS_REGION": "other.test/"}).Resolve("bedrock/claude")
	wantLine(t, err, "must be a name such as us-east-1")
}

func TestTemperatureAndALongTier(t *testing.T) {
	c := mustLoad(t, `temperature = 1
[models."ollama/cold"]
temperature = 0
price = { input = 2, output = 8, long_above = 200000, long = { input = 4, output = 12, cache_read = 0.4 } }`, nil)
	cold, _ := c.Resolve("ollama/cold")
	other, _ := c.Resolve("ollama/other")
	same(t, []any{*cold.Temperature, *other.Temperature, cold.Price.LongAbove, *cold.Price.Long},
		[]any{0.0, 1.0, 200_000, Price{Input: 4, Output: 12, CacheRead: 0.4, CacheWrite: 4}})
}

func TestMistakesAboutProvidersAndModels(t *testing.T) {
	const model = "[models.'ollama/a']\n"
	for text, want := range map[string]string{
		"temperature = 2.5":         ":1: temperature must be from 0 to 2",
		"temperature = 'hot'":       ":1: temperature must be a number",
		model + "temperature = nan": "temperature must be from 0 to 2",
		model + "price = { input = 1, output = 1, long_above = 9 }":                                    "takes one higher tier",
		model + "price = { input = 1, output = 1, long = { input = 2, output = 2 } }":                  "takes one higher tier",
		model + "price = { input = 1, output = 1, long_above = 9, long = { input = -2, output = 2 } }": "must be in US dollars",
		"[providers.ollama]\nheaders = { 'X Team' = 's3cret' }":                                        ":2: providers.ollama.headers must map",
		"[providers.ollama]\nregion = 'eu'":                                                            "region goes with cloud",
		"[providers.bedrock]\nregion = 'other.test/'":                                                  "region must be a name",
		"[providers.lab]\ncloud = 'aws'":                                                               `cloud must be "azure"`,
	} {
		_, err := load(t, text, nil)
		wantLine(t, err, want)
	}
}

func TestTheSecondVariableComesAfterEveryOtherKey(t *testing.T) {
	c := mustLoad(t, "", env{"GOOGLE_API_KEY": "second", "ANTHROPIC_AUTH_TOKEN": "token", "ANTHROPIC_API_KEY": "first"})
	keys := func() []any {
		gemini, _ := c.Resolve("gemini/a")
		claude, _ := c.Resolve("anthropic/a")
		return []any{gemini.Key, gemini.KeyEnv, claude.Key, claude.KeyIsToken}
	}
	same(t, keys(), []any{"second", "GOOGLE_API_KEY", "first", false})
	_, err := c.StoreKey(Provider{Name: "gemini"}, "stored")
	must(t, err)
	same(t, keys(), []any{"stored", "GEMINI_API_KEY", "first", false})
}
