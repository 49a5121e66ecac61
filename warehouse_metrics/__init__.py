"""Gains, Gini and Qini with standard errors, computed where the scores live."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from warehouse_metrics.errors import InputError, WarehouseError

if TYPE_CHECKING:
    from warehouse_metrics.assignment import assign_bins as assign_bins
    from warehouse_metrics.comparison import compare as compare
    from warehouse_metrics.comparison import stability as stability
    from warehouse_metrics.counts import from_counts as from_counts
    from warehouse_metrics.evaluation import gains as gains
    from warehouse_metrics.evaluation import qini as qini
    from warehouse_metrics.jobs import run_job as run_job
    from warehouse_metrics.power_curve import approximate_se as approximate_se
    from warehouse_metrics.power_curve import recalibrate as recalibrate
    from warehouse_metrics.power_curve import sample_size as sample_size
    from warehouse_metrics.results import Comparison as Comparison
    from warehouse_metrics.results import Result as Result
    from warehouse_metrics.source import table as table

__version__ = "0.2.0"

# Imported on first use, so that `--help` does not wait for pandas and Ibis.
_MODULES = {
    "Comparison": "results",
    "Result": "results",
    "approximate_se": "power_curve",
    "assign_bins": "assignment",
    "compare": "comparison",
    "from_counts": "counts",
    "gains": "evaluation",
    "qini": "evaluation",
    "recalibrate": "power_curve",
    "run_job": "jobs",
    "sample_size": "power_curve",
    "stability": "comparison",
    "table": "source",
}

__all__ = ["InputError", "WarehouseError"]
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
