"""What a study needs to know about StemGNN."""

from papergap.audits.stemgnn.pictures import mean_graph
from papergap.audits.stemgnn.probes.published import ERRORS
from papergap.study.facts import Facts, Published

_UNIT = "The paper names no unit; min-max units are our inference."
_SPLIT = (
    "The release cannot run on 110 days, so both ends take the paper's split. **This setting is a weak test of either "
    "end.** An epoch is one step, too few for our paper's end to recover from the jump of its loss in the first steps, "
    "and rolling multiplies its error. The test days lie far above the training days. MAPE leaves out zero targets, "
    "and a few very small counts of this rebuilt file dominate it, so even the baselines are far from the published "
    "figure; the authors' file is not known."
)

FACTS = Facts(
    published={
        "ECG": Published({"mae": ERRORS["MAE"]["ECG"][0], "rmse": ERRORS["RMSE"]["ECG"][0]}, "table 2", _UNIT, 0.005),
        **{
            f"25 countries, {days} days": Published({"mape": mape}, "table 4", _SPLIT, 0.0005)
            for days, mape in {7: 0.155, 14: 0.171, 28: 0.193}.items()
        },
    },
    identical=lambda sizes: {
        ("attention-over-hidden-units", "paper"): "Only the code's GRU over the series reads this part.",
        ("irfft-gradient", "paper"): "Only the code's inverse DFT reads this part.",
        ("zero-degree-nan", "paper"): "Only the code's batch-mean graph reads this part.",
    },
    meaningless={"fixed-seed": "Every run here has its own seed; the spread between seeds is what this row is about."},
    ablations=("no-backcast-loss",),
    graph=lambda model, batch: mean_graph(model, batch.x).cpu().numpy(),
    graph_is="the attention matrix W, averaged over windows",
)
