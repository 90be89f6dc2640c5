"""Where to find the classes and functions that earlier releases stored under other paths.

A pickle names each class and function by the module that defined it. When one of them moves or is
renamed, add its old path here. A public name is listed under its subpackage, so that it can move
again without another entry.
"""

import pkgutil
import sys
from types import ModuleType

# Both paths are relative to lecturepkg.
MOVED = {
    "diagnostics._breiman.BreimanBound": "diagnostics.BreimanBound",
    "diagnostics._breiman.breiman_bound": "diagnostics.breiman_bound",
    "diagnostics._breiman.breiman_bound_from_votes": "diagnostics.breiman_bound_from_votes",
    "diagnostics._certificate.Certificate": "diagnostics.Certificate",
    "diagnostics._certify.certify": "diagnostics.certify",
    "diagnostics._certify.certify_from_votes": "diagnostics.certify_from_votes",
    "diagnostics._decomposition.MarginDecomposition": "diagnostics.MarginDecomposition",
    "diagnostics._decomposition.decompose_margins": "diagnostics.decompose_margins",
    "diagnostics._error_curve.error_by_size": "diagnostics.error_by_size",
    "diagnostics._explain.explain": "diagnostics.explain",
    "diagnostics._explain.margin_shares": "diagnostics.margin_shares",
    "diagnostics._explanation.Explanation": "diagnostics.Explanation",
    "diagnostics._feature_groups.Groups": "diagnostics._readers.feature_groups.Groups",
    "diagnostics._intervals.prediction_intervals": "diagnostics.prediction_intervals",
    "diagnostics._majority_vote.majority_vote_error": "diagnostics.majority_vote_error",
    "diagnostics._margin_effects.MarginEffects": "diagnostics.MarginEffects",
    "diagnostics._margin_effects.margin_effects": "diagnostics.margin_effects",
    "diagnostics._nodes.Nodes": "diagnostics._readers.nodes.Nodes",
    "diagnostics._nodes.TreeSum": "diagnostics._readers.nodes.TreeSum",
    "diagnostics._parts.Parts": "diagnostics._shapley.parts.Parts",
    "diagnostics._protocol.CategoryStump": "diagnostics.CategoryStump",
    "diagnostics._protocol.Reader": "diagnostics.Reader",
    "diagnostics._protocol.Stump": "diagnostics.Stump",
    # A pipeline's reader of 0.1.0 names this function, and drops it once it is open.
    "diagnostics._readers.pipeline.transform": "diagnostics._readers.wrappers.Wrapping.transform",
    "diagnostics._readers.pipeline.PipelineReader": "diagnostics._readers.wrappers.PipelineReader",
    "markets._run.MarketRun": "markets.MarketRun",
    "markets._run.run_market": "markets.run_market",
    "markets._wealth.learn_wealth": "markets.learn_wealth",
    "maximin._evidence.Evidence": "maximin._inference.evidence.Evidence",
    "maximin._least_squares.GroupMoments": "maximin._fitting.least_squares.GroupMoments",
    "reports._model_report.model_report": "reports.model_report",
    "reports._report.Report": "reports.Report",
    "reports._screening.Screening": "reports.Screening",
    "reports._screening._as_numbers": "reports._table.screening._as_numbers",
    "reports._screening._dummy_name": "reports._table.screening._dummy_name",
    "reports._screening.screen_table": "reports.screen_table",
    "selection._bounds.ErrorBound": "selection._resampling.bounds.ErrorBound",
    "selection._bounds.StabilityParameters": "selection.StabilityParameters",
    "selection._bounds.false_selection_bound": "selection.false_selection_bound",
    "selection._bounds.stability_parameters": "selection.stability_parameters",
    "selection._clusters.Clusters": "selection._resampling.clusters.Clusters",
    "selection._genetic.ParallelGeneticSelector": "selection.ParallelGeneticSelector",
    "selection._random_lasso.RandomLasso": "selection.RandomLasso",
    "selection._stability.StabilitySelection": "selection.StabilitySelection",
    "selection._stochastic_stepwise.StochasticStepwiseSelector": (
        "selection.StochasticStepwiseSelector"
    ),
    "selection._subsets.all_subsets": "selection.all_subsets",
    "selection._subsets.score_subsets": "selection.score_subsets",
    "selection._subsets.stepwise": "selection.stepwise",
    "trees._tree.Tree": "trees.engine.Tree",
}


class _OldModule(ModuleType):
    """Stands in for a module that is gone. It imports nothing until a pickle asks for a name."""

    def __getattr__(self, name: str) -> object:
        old_path = f"{self.__name__}.{name}".removeprefix("lecturepkg.")
        if old_path not in MOVED:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return pkgutil.resolve_name(f"lecturepkg.{MOVED[old_path]}")


def register_old_modules() -> None:
    """Put the old modules into ``sys.modules``, where ``pickle`` looks for them."""
    for old_path in MOVED:
        module = f"lecturepkg.{old_path.rpartition('.')[0]}"
        sys.modules[module] = _OldModule(module)
