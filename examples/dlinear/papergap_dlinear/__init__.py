"""The audit of DLinear."""

from pathlib import Path

from papergap.catalogue.audit import Audit

AUDIT = Audit(
    name="dlinear",
    title="DLinear",
    citation='Zeng et al., "Are Transformers Effective for Time Series Forecasting?", AAAI 2023',
    paper_url="https://arxiv.org/abs/2205.13504v3",
    repository="https://github.com/cure-lab/LTSF-Linear",
    commit="0c113668a3b88c4c4ee586b8c5ec3e539c4de5a6",
    summary=(
        "DLinear forecasts each series alone, with weights that all series share. A moving average over 25 steps "
        "splits a window into a trend and a remainder. One linear layer maps each to the next steps, and the two "
        "results are added. The paper calls the window's length L and the horizon T."
    ),
    sources=(
        "Version 3 on arXiv (17 August 2022) was read as text that a third party extracted from the PDF, without "
        "its figures: §1 to §5.2, table 8, §6, and appendices A to D.2. Sections and tables have that version's "
        "numbers. The paper gives no training recipe, and refers to the code for it (app. B.2). Its side here "
        "therefore has the code's optimiser, rate and split, with a constant rate and whole validation. The rate "
        "is that of the authors' script for ETTh1, and the split is the one that they use for a file of one's own. "
        "The option `--individual`, which gives each series its own weights, is not ported."
    ),
    records_folder=Path(__file__).parent / "records",
    binding_reference="papergap_dlinear.binding:BINDING",
)
