"""What a model API's HTTP status says about trying again."""


def blames_request(status: int) -> bool:
    """The same request would fail again. A timeout, a conflict and a rate limit all pass."""
    return 400 <= status < 500 and status not in (408, 409, 429)
