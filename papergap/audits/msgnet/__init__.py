"""The audit of MSGNet."""

from pathlib import Path

from papergap.catalogue.audit import Audit

AUDIT = Audit(
    name="msgnet",
    title="MSGNet",
    citation=(
        'Cai, Liang, Liu, Feng and Wu, "MSGNet: Learning Multi-Scale Inter-Series Correlations for '
        'Multivariate Time Series Forecasting", AAAI 2024'
    ),
    paper_url="https://arxiv.org/abs/2401.00423",
    repository="https://github.com/YoZhibo/MSGNet",
    commit="953b8330a2ca469dab4955e804b46a61eb08a9c2",
    summary=(
        "MSGNet forecasts N series from a window of their last T steps, and begins by turning each step into "
        "D features, the embedding. "
        "Each layer finds the k strongest frequencies in the window; each of them is a scale, and its period "
        "is the length of one cycle. "
        "For every scale, a graph block projects the features onto N nodes and passes them along a learned "
        "graph (one pass is a hop), and attention relates the steps within each period, for which the window "
        "is folded into segments one period long. "
        "The scales are added up with weights that follow their strength (fusion), and two linear maps turn "
        "the last layer's output into the forecast."
    ),
    sources=(
        "The paper's side rests on the AAAI text and its tables, which were read, and on figure 2 as the "
        "authors' README reproduces it. **The appendix, which holds the hyperparameters, was not seen**, nor "
        "were figures 1, 3 and 4: where a record says that the paper is silent, it means the main text. "
        "The paper's model here follows the equations, and takes the code's choice where they are silent. "
        "Figure 2 and the equations disagree in places, and the records that this touches are marked as "
        "contested. The `tutorial-` records concern a simplified teaching variant from the study notes, "
        "which is not the authors' work."
    ),
    complexity=(
        "The main text of the paper states no complexity. "
        "The width here grows with N, as the official projection needs."
    ),
    records_folder=Path(__file__).parent / "records",
    binding_reference="papergap.audits.msgnet.binding:BINDING",
    tables={"msgnet-tutorial": "papergap.audits.msgnet.tutorial_data:tutorial_table"},
)
