from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from hive_brain.core.prices import Tokens, list_price


@pytest.mark.parametrize("hour", [3, 20])
@pytest.mark.parametrize("prompt", [10_000, 300_000])
@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("claude-sonnet-4-5", None),
        ("claude-sonnet-4-5", "https://api.anthropic.com"),
        ("gpt-4o-mini", "https://api.openai.com/v1"),
        ("gemini-2.5-pro", None),
        ("deepseek-chat", "https://api.deepseek.com"),  # Its price goes by the hour.
        ("sonar", "https://api.perplexity.ai"),  # It has a fee for each call.
    ],
)
def test_our_sum_is_that_of_the_price_list(model, url, prompt, hour):
    when = datetime(2025, 12, 1, hour, tzinfo=UTC)
    usage = Usage(
        input_tokens=prompt, output_tokens=700, cache_read_tokens=5000, cache_write_tokens=900
    )
    listed = calc_price(usage, model, provider_api_url=url, genai_request_timestamp=when)
    price = list_price(model, when, url)
    assert price.of(Tokens(prompt, 700, 5000, 900)) == pytest.approx(float(listed.total_price))
    twice = price.of(Tokens(2 * prompt, 1400, 10_000, 1800), calls=2)
    assert twice == pytest.approx(2 * float(listed.total_price))
