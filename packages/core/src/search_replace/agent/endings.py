"""Whether a provider finished a reply. Only a finished reply is written.

A known provider always says why a reply ended, so any ending but a good one, or none, means that it
was cut off. An unknown server or a test model may say nothing, or use words of its own, so there
only a word that is known to be bad does.
"""

_CHAT = {"stop", "tool_calls", "function_call"}
_MESSAGES = {"end_turn", "tool_use", "stop_sequence"}
# By the start of the name that a framework gives the provider.
_GOOD = {
    "anthropic": _MESSAGES,
    "bedrock": _MESSAGES | _CHAT | {"completed"},
    "google": {"stop", "completed", "requires_action"},
    "mistral": _CHAT,
    "ollama": _CHAT,
    "azure": _CHAT | {"completed"},
    "groq": _CHAT,
    "cohere": {"complete", "stop_sequence", "tool_call"},
}
# The frameworks' test models, whose streams give no ending.
_NO_SERVER = ("", "test", "function")
_BAD = frozenset(
    [
        "length",
        "max_tokens",
        "max_output_tokens",
        "model_length",
        "max_messages",
        "context_exceeded",
        "model_context_window_exceeded",
        "reason_max_len",
        "reason_max_context",
        "reason_time_limit",
        "content_filter",
        "content_filtered",
        "refusal",
        "safety",
        "recitation",
        "blocklist",
        "prohibited_content",
        "spii",
        "guardrail_intervened",
        "error",
        "error_toxic",
        "error_limit",
        "abort",
        "aborted",
        "sensitive",
        "network_error",
        "failed",
        "cancelled",
        "user_cancel",
        "timeout",
        "server_timeout",
        "incomplete",
        "interrupted",
        "in_progress",
        "queued",
        "steered",
        "reasoning_deadline_exceeded",
        "pause_turn",
        "suspended",
        "compaction",
        "repetition",
        "insufficient_system_resource",
        "malformed_function_call",
        "malformed_model_output",
        "malformed_tool_use",
        "schema_enforcement_failed",
    ]
)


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
    but not a finish. Set `streamed` if the reply came as a stream, which can break off in silence.
    A reply whose `output_tokens` reach the request's `max_tokens` is cut off, whatever it says.
    """
    name, word = (provider or "").lower(), (reason or "").lower()
    if max_tokens and (output_tokens or 0) >= max_tokens:
        return True
    if any((sign or "").lower().partition(":")[0] in _BAD for sign in (word, *other_signs)):
        return True
    good = next((words for known, words in _GOOD.items() if name.startswith(known)), None)
    return word not in good if good else streamed and not word and name not in _NO_SERVER
