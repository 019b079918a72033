"""The fixture `check_port`. Every pytest run loads this module, so the gate is imported only when a test calls it."""

from __future__ import annotations  # pytest reads the fixture's signature, where `Verdict` is not defined

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from papergap.gate.verdict import Verdict


@pytest.fixture
def check_port() -> Callable[..., Verdict]:
    """`check_port(model, candidate, waivers=FILE)` fails the test, with the cause, unless the port passes the gate.

    The candidate is a class, `FILE.py:NAME`, `package.module:NAME` or a trace. The options are those of
    `papergap check`.
    """

    def checked(model: str, candidate: Any, **options: Any) -> Verdict:
        from papergap.gate.checking import check
        from papergap.report.verdict_text import add_to_step_summary, as_text

        verdict = check(model, candidate, **options)
        add_to_step_summary(verdict.as_json())
        if not verdict.passed:
            pytest.fail(as_text(verdict.as_json()), pytrace=False)
        return verdict

    return checked
