"""The rules, each in one sentence."""

import prunelint_rules


def summaries() -> dict[str, str]:
    """By rule, the line of its page that follows the title."""
    return {name: prunelint_rules.page(name).splitlines()[2] for name in prunelint_rules.names()}
