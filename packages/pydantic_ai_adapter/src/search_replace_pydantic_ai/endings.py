"""Where a response says how it ended. The core knows what each provider's words mean."""

from pydantic_ai import ModelResponse

from search_replace.agent import is_cut_off


def was_cut_off(
    response: ModelResponse | None, streamed: bool | None = None, max_tokens: int | None = None
) -> bool:
    """Only a capability knows whether it was `streamed`."""
    if response is None:
        return False
    details, tokens = response.provider_details or {}, response.usage.output_tokens
    # Google's Interactions have a status: `build_response` in models/google_interactions.
    reason = details.get("finish_reason") or details.get("status")
    return is_cut_off(
        response.provider_name,
        reason,
        response.finish_reason,
        response.state,
        # A stream's last chunk has its usage, so one that broke off has none.
        streamed=not tokens if streamed is None else streamed,
        output_tokens=tokens,
        # A count above the limit is a sum: of replies that were joined, or with their reasoning.
        max_tokens=max_tokens if tokens == max_tokens else None,
    )


def max_tokens_in(*settings: object) -> int | None:
    """The last layer that sets it decides."""
    limits = [layer.get("max_tokens") for layer in settings if isinstance(layer, dict)]
    return next(filter(None, reversed(limits)), None)
