"""What is said of a few seeds beside a published figure and the baselines."""

import pytest

from papergap.study.arm import Data
from papergap.study.paper_summary import PaperSummary
from papergap.study.plan import PaperSetting
from papergap.study.schedule import paper_arms
from papergap.study.store import Store

SETTING = PaperSetting(model="stemgnn", name="ECG", data=Data("ecg"), unit="min-max")  # published: MAE 0.05


def summary(folder, **errors):
    """Every baseline has an MAE of 0.06."""
    store = Store(folder)
    for base, arm in paper_arms(SETTING).items():
        for seed, mae in enumerate(errors.get(base, [0.06])):
            outcome = {"mae": 1, "mse": 1, "seconds": 0, "machine": "", "extra": {"published": {"mae": mae}}}
            store.add(arm, seed, "", [], outcome)
    return PaperSummary(SETTING, store)


@pytest.mark.parametrize(
    ("paper", "official", "who"),
    [
        ([0.05] * 3, [0.05] * 3, "both"),
        ([0.07] * 3, [0.06] * 3, "neither"),
        ([0.07] * 3, [0.05] * 3, "the official end"),
        ([0.05] * 3, [0.01, 0.05, 0.07], "the paper's end, and the official end in 2 of 3 seeds"),
        ([0.05, 0.9, 0.9], [0.07] * 3, "the paper's end in 1 of 3 seeds"),
    ],
)
def test_a_lead_that_some_seeds_lack_is_counted(tmp_path, paper, official, who):
    assert summary(tmp_path, paper=paper, official=official).beats_baselines.startswith(f"{who} (")


@pytest.mark.parametrize(
    ("mae", "answer"), [(0.0505, "yes"), (0.054, "yes, within its rounding"), (0.057, "no"), (0.04, "yes, and lower")]
)
def test_a_match_that_needs_the_published_rounding_says_so(tmp_path, mae, answer):
    assert summary(tmp_path, paper=[mae] * 3).reproduces("paper").startswith(f"{answer}: ")
