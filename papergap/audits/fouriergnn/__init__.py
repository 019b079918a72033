"""The audit of FourierGNN."""

from pathlib import Path

from papergap.catalogue.audit import Audit

AUDIT = Audit(
    name="fouriergnn",
    title="FourierGNN",
    citation=(
        'Yi et al., "FourierGNN: Rethinking Multivariate Time Series Forecasting from a Pure Graph '
        'Perspective", NeurIPS 2023'
    ),
    paper_url="https://arxiv.org/abs/2311.06190",
    repository="https://github.com/aikunyi/FourierGNN",
    commit="f239290b6f6881c53c5dda094bb0a7255eb0ea2d",
    summary=(
        "FourierGNN forecasts N series at once, and treats each of the n = N·T values in a window of T steps "
        "as a node of one graph. It turns each value into d features and takes a discrete Fourier transform "
        "(DFT) along the nodes, which gives a spectrum Z with d complex numbers in each frequency bin. The "
        "spectrum is multiplied by one learned matrix (an operator), then by a second and a third; the term "
        "with k operators is called order k, and the orders are added up after a bias and a ReLU. An inverse "
        "DFT returns to the nodes, and a head of three linear layers makes the next H steps of each series."
    ),
    sources=(
        "**The body of the paper was not available.** Everything said here about it, eq. 6 included, rests "
        "on the study notes that this project was commissioned from, and is marked as second hand; so is "
        "every statement that the paper is silent. Seen directly were the abstract, the caption of figure 2, "
        "the ECG row of table 1 as [a user quotes it](https://github.com/aikunyi/FourierGNN/issues/6), and "
        "[a report by another reader](https://github.com/aikunyi/FourierGNN/issues/23) who also finds a full "
        "matrix and a recursive product in the paper. The table of hyperparameters and all other result rows "
        "are unknown. The notes do not keep the loss, the optimiser, the learning rate or the split, so the "
        "code's stand in on the paper's side. The authors' code and its history were read in full and run on "
        "a CPU; its Solar, Wiki and Traffic loaders ran on generated files only."
    ),
    complexity=(
        "The paper states O(nd log n + K·nd²) for n = N·T nodes (§4.2, second hand): "
        "an exponent just over 1 on both axes."
    ),
    records_folder=Path(__file__).parent / "records",
    binding_reference="papergap.audits.fouriergnn.binding:BINDING",
)
