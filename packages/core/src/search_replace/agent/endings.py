"""Whether a provider finished a reply. Only a finished reply is written.

A provider with a protocol of its own always says why a reply ended, so any ending but a good one,
or none, means that it was cut off. A server behind OpenAI's client may say nothing, or use words of
its own, so there only a word that is known to be bad does, or a stream that ends in silence.

Each row names the file of the client that it was read from. Words and names are in lower case.
"""

# anthropic/types/stop_reason.py
_MESSAGES = {"end_turn", "tool_use", "stop_sequence"}
# google/genai/types.py, and google/genai/_gaos/types/interactions/interaction.py
_GEMINI = {"stop", "completed", "requires_action"}

# By the whole name that a framework gives the provider. Azure, Bedrock Mantle and Ollama are not
# here, since their names also stand for servers behind OpenAI's client.
_GOOD = {
    "anthropic": _MESSAGES,  # pydantic_ai/providers/anthropic.py, langchain_anthropic
    "claude-agent": _MESSAGES,  # pydantic_ai/models/claude_agent.py
    "bedrock": _MESSAGES,  # pydantic_ai/models/bedrock.py
    "bedrock_converse": _MESSAGES,  # langchain_aws/chat_models/bedrock_converse.py
    "google": _GEMINI,  # pydantic_ai/providers/google.py
    "google-cloud": _GEMINI,  # pydantic_ai/providers/google_cloud.py
    "google-gla": _GEMINI,  # pydantic_ai/models/google.py, in stored conversations
    "google-vertex": _GEMINI,  # pydantic_ai/models/google.py, in stored conversations
    "google_genai": _GEMINI,  # langchain_google_genai/chat_models.py
    "google_vertexai": _GEMINI,  # langchain_google_vertexai/chat_models.py
    "mistral": {"stop", "tool_calls"},  # pydantic_ai/models/mistral.py
    "mistralai": {"stop", "tool_calls"},  # langchain_mistralai/chat_models.py
    "groq": {"stop", "tool_calls", "function_call"},  # pydantic_ai/models/groq.py
    "cohere": {"complete", "stop_sequence", "tool_call"},  # cohere/types/chat_finish_reason.py
}

# Every provider's bad words count everywhere, since a gateway passes them on.
_BAD = {
    # openai/types/chat/chat_completion.py
    *("length", "content_filter"),
    # openai/types/responses/response_status.py
    *("failed", "cancelled", "incomplete", "in_progress", "queued"),
    # openai/types/responses/response.py
    *("max_output_tokens", "max_messages", "steered", "reasoning_deadline_exceeded"),
    # anthropic/types/beta/beta_stop_reason.py
    *("max_tokens", "model_context_window_exceeded", "refusal", "pause_turn", "compaction"),
    "schema_enforcement_failed",
    # pydantic_ai/models/bedrock.py
    *("content_filtered", "guardrail_intervened", "malformed_model_output", "malformed_tool_use"),
    # pydantic_ai/models/google.py, but for "other", which is also LangChain's word for unknown.
    *("continuation", "safety", "recitation", "language", "blocklist", "spii"),
    *("prohibited_content", "model_armor", "escalation", "pup_limited_disabled"),
    *("malformed_function_call", "malformed_response", "missing_thought_signature"),
    *("unexpected_tool_call", "too_many_tool_calls", "no_image", "image_other"),
    *("image_safety", "image_recitation", "image_prohibited_content"),
    # pydantic_ai/models/google_interactions/_response.py
    *("budget_exceeded", "requires_continuation"),
    # pydantic_ai/models/mistral.py
    *("model_length", "error"),
    # cohere/types/finish_reason.py
    *("error_toxic", "error_limit", "user_cancel", "timeout"),
    # xai_sdk/proto/v6/sample_pb2.pyi
    *("reason_max_len", "reason_max_context", "reason_time_limit"),
    # pydantic_ai/models/zai.py
    *("sensitive", "network_error"),
    # langchain_ollama/chat_models.py
    "load",
    # pydantic_ai/messages.py, the state of a response
    *("suspended", "interrupted"),
    # Words of servers such as DeepSeek's, vLLM's and Ollama's, which none of these clients lists.
    *("insufficient_system_resource", "aborted", "abort", "unload"),
    *("context_exceeded", "repetition", "server_timeout"),
}

# A finished stream of these has no reason either.
_SILENT = {
    "",  # A framework's fake model has no provider.
    "test",  # pydantic_ai/models/test.py
    "function",  # pydantic_ai/models/function.py
    "snowflake",  # pydantic_ai/models/snowflake.py, for Claude
}
# pydantic_ai/models/xai.py keeps only the normalised reason, and invents none.
_NORMALISED = {"xai": {"stop", "tool_call"}}


def is_cut_off(
    provider: str | None,
    reason: str | None,
    *other_signs: str | None,
    streamed: bool = False,
    output_tokens: int | None = None,
    max_tokens: int | None = None,
) -> bool:
    """Whether a reply that ended for the provider's own `reason` must not be written.

    `other_signs` are a framework's normalised reason, a status and the like: they can show a cut,
    but not a finish, unless the client keeps nothing else. Set `streamed` if the reply came as a
    stream, which can break off in silence. A reply whose `output_tokens` reach the request's
    `max_tokens` is cut off, whatever it says: vLLM then still says "tool_calls".
    """
    name, word = (provider or "").lower(), _word(reason)
    signs = {word, *map(_word, other_signs)}
    if signs & _BAD or (max_tokens and output_tokens == max_tokens):
        return True
    if name in _GOOD:
        return word not in _GOOD[name]
    has_ended = word or name in _SILENT or signs & _NORMALISED.get(name, set())
    return streamed and not has_ended


def _word(ending: str | None) -> str:
    """Gemini may add a cause: "content_filter: RECITATION" (agents/models/chatcmpl_helpers.py)."""
    return (ending or "").lower().partition(":")[0]
