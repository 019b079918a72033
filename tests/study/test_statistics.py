import math

import numpy as np
import pytest
from scipy import stats

from papergap.study.statistics import Effect, estimate, judge, log_ratio
from papergap.study.swap_summary import robustness
from papergap.study.tuning import choose

MARGIN = 0.02


def pairs(random, rows, seeds, effect=0.0):
    """Log ratios of errors that share a large seed effect, and differ by 5 % of noise."""
    seed_effect = random.lognormal(0, 0.5, (rows, seeds))
    first, second = seed_effect * random.lognormal(0, 0.035, (2, rows, seeds))
    return [list(map(log_ratio, a * math.exp(effect), b, strict=True)) for a, b in zip(first, second, strict=True)]


def plausible(count, trials, rate):
    low, high = stats.binom.interval(0.999, trials, rate)
    return low <= count <= high


@pytest.mark.parametrize("seeds", [5, 10])
def test_the_interval_covers_as_it_claims(seeds):
    effects = map(estimate, pairs(np.random.default_rng(seeds), 2000, seeds, 0.1))
    assert plausible(sum(effect.low <= math.exp(0.1) <= effect.high for effect in effects), 2000, 0.95)


def test_a_table_of_equal_arms_shows_a_difference_no_more_often_than_stated():
    random = np.random.default_rng(0)
    alarms = sum(any(effect.differs for effect in judge(pairs(random, 12, 10), MARGIN)) for _ in range(400))
    assert plausible(alarms, 400, 0.05)


def test_planted_effects_are_found_with_their_direction_among_equal_arms():
    random = np.random.default_rng(1)
    tables = [pairs(random, 1, 10, 0.1) + pairs(random, 1, 10, -0.1) + pairs(random, 10, 10) for _ in range(50)]
    found = [[effect.verdict for effect in judge(table, MARGIN)[:2]] for table in tables]
    assert found.count(["worse", "better"]) >= 45


def test_the_estimate_is_scipys_paired_test():
    first, second = np.random.default_rng(2).lognormal(size=(2, 7))
    expected, effect = (
        stats.ttest_rel(np.log(first), np.log(second)),
        estimate(list(map(log_ratio, first, second, strict=True))),
    )
    assert [effect.p, effect.low, effect.high] == pytest.approx(
        [expected.pvalue, *np.exp(expected.confidence_interval())]
    )


@pytest.mark.parametrize(
    ("row", "label"),
    [
        ([], "not run yet"),
        ([0.5, 0.51] * 2, "no verdict (4 seeds)"),
        ([0.0] * 4, "no verdict (4 seeds)"),
        ([0.5] * 5, "worse (screen, 5 seeds)"),
        ([-0.5, -0.51, -0.52] * 3, "better (screen, 9 seeds)"),
        ([0.0] * 10, "identical"),
        ([0.010, 0.011] * 5, "negligible"),
        ([0.1, -0.1] * 5, "inconclusive"),
    ],
)
def test_verdicts(row, label):
    assert judge([row], MARGIN)[0].label == label


def test_a_run_without_a_finite_error_counts_against_its_arm():
    assert log_ratio(math.nan, 1.0) == -log_ratio(1.0, math.inf) == math.log(10)
    assert log_ratio(math.nan, math.inf) == 0


def test_the_rule_takes_the_shortest_length_near_the_best_and_a_rate_that_suits_both_ends():
    errors = {(1, 5): [0.1, math.nan], (2, 5): [0.5, 0.52], (3, 5): [0.3, 1.0], (2, 9): [0.5, 0.5]}
    assert choose(errors, slack=0.05) == (2, 5, 3)
    assert choose(errors, slack=0.01) == (2, 9, None)


@pytest.mark.parametrize(
    ("again", "answer"),
    [
        (["worse", "worse"], "yes"),
        (["worse", "better"], "no, it flips"),
        (["inconclusive", "worse"], "not shown"),
        (["worse", ""], "not known yet"),
    ],
)
def test_an_effect_is_robust_only_if_both_repeats_agree(again, answer):
    assert robustness(Effect(10, verdict="worse"), [Effect(10, verdict=each) for each in again]) == answer
