"""Each provider's real client in each framework, pointed at the server.

A test whose client is not installed is skipped.
"""

from functools import cache

from pytest import importorskip

from . import anthropic, bedrock, gemini, mistral, ollama, openai_chat, openai_responses

MODELS = {
    "openai": "gpt-4.1",
    "responses": "gpt-6.1-sol",
    "anthropic": "claude-sonnet-5-5",
    "gemini": "gemini-3-pro-preview",
    "bedrock": "us.anthropic.claude-sonnet-5-5",
    "mistral": "mistral-large-latest",
    "ollama": "qwen3",
}
_PROTOCOLS = {
    "openai": openai_chat,
    "responses": openai_responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "bedrock": bedrock,
    "mistral": mistral,
    "ollama": ollama,
}


def endings(framework, provider):
    """Pydantic AI reaches Ollama through its copy of OpenAI's API."""
    borrowed = (framework, provider) == ("pydantic", "ollama")
    return (openai_chat if borrowed else _PROTOCOLS[provider]).ENDINGS


@cache
def _aws():
    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
    return importorskip("boto3").Session(region_name="us-east-1", **keys)


def _bedrock_client(server, service="bedrock-runtime"):
    return _aws().client(service, endpoint_url=server.origin)


def langchain_model(provider, server, **options):
    options = {"model": MODELS[provider], **options}
    reach = {"base_url": server.origin, "api_key": "none", "max_retries": 0}
    match provider:
        case "openai" | "responses":
            reach |= {"base_url": server.url, "use_responses_api": provider == "responses"}
            return importorskip("langchain_openai").ChatOpenAI(**reach, **options)
        case "anthropic":
            chat = importorskip("langchain_anthropic").ChatAnthropic
            return chat(max_tokens=4096, **reach, **options)
        case "gemini":
            chat = importorskip("langchain_google_genai").ChatGoogleGenerativeAI
            return chat(vertexai=False, **reach, **options)
        case "bedrock":
            chat = importorskip("langchain_aws").ChatBedrockConverse
            client, control = _bedrock_client(server), _bedrock_client(server, "bedrock")
            return chat(client=client, bedrock_client=control, region_name="us-east-1", **options)
        case "mistral":
            reach |= {"base_url": f"{server.origin}/mistral/v1", "max_retries": 1}
            return importorskip("langchain_mistralai").ChatMistralAI(**reach, **options)
        case "ollama":
            return importorskip("langchain_ollama").ChatOllama(base_url=server.origin, **options)


def pydantic_model(provider, server, *, model=None, **options):
    def build(module, model_class, provider_class, **reach):
        models = importorskip(f"pydantic_ai.models.{module}", exc_type=ImportError)
        providers = importorskip(f"pydantic_ai.providers.{module}", exc_type=ImportError)
        made = getattr(providers, provider_class)(**reach)
        return getattr(models, model_class)(model or MODELS[provider], provider=made, **options)

    def at(url):
        return {"base_url": url, "api_key": "none"}

    match provider:
        case "openai":
            return build("openai", "OpenAIChatModel", "OpenAIProvider", **at(server.url))
        case "responses":
            return build("openai", "OpenAIResponsesModel", "OpenAIProvider", **at(server.url))
        case "anthropic":
            return build("anthropic", "AnthropicModel", "AnthropicProvider", **at(server.origin))
        case "gemini":
            return build("google", "GoogleModel", "GoogleProvider", **at(server.origin))
        case "bedrock":
            reach = {"bedrock_client": _bedrock_client(server)}
            return build("bedrock", "BedrockConverseModel", "BedrockProvider", **reach)
        case "mistral":
            reach = at(f"{server.origin}/mistral")
            return build("mistral", "MistralModel", "MistralProvider", **reach)
        case "ollama":
            return build("ollama", "OllamaModel", "OllamaProvider", **at(server.url))
