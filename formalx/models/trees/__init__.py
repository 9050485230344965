"""Trees, forests and boosted ensembles, as their libraries compute them.

model      the ensemble, and how its sums become a class
walking    the leaves that rows reach, in numba
aiming     points that reach chosen nodes, for the check of an import
margins    a rival's margin as whole numbers, with room for the library's rounding
claims     its claims, described for the box search and the solvers
splitting  a library's thresholds, as cells of the user's columns
scikit, xgboost, lightgbm   each library's models
xgboost_file   the keys and counts of XGBoost's JSON
"""

from formalx.core.packages import Cases, Importer, Reader
from formalx.models.trees.stored import FORMAT

_SCIKIT = ["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting"]


def _is_xgboost(name: str, data: bytes) -> bool:
    """Its JSON, or the binary form that it writes by default."""
    return b"learner" in data[:40] and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def _is_lightgbm(name: str, data: bytes) -> bool:
    return data[:40].removeprefix(b"\xef\xbb\xbf").split()[:1] == [b"tree"] and b"version=v" in data[:40]


FORMATS = [FORMAT]
READERS = [
    Reader(_is_xgboost, f"{__name__}.xgboost:read_file", takes_data=True),
    Reader(_is_lightgbm, f"{__name__}.lightgbm:read_file", takes_data=True),
]
IMPORTERS = [
    Importer([f"{name}Classifier" for name in [*_SCIKIT, "AdaBoost"]], f"{__name__}.scikit"),
    Importer(["XGBClassifier", "XGBRFClassifier"], f"{__name__}.xgboost"),
    Importer(["LGBMClassifier"], f"{__name__}.lightgbm"),
]
CASES = [Cases(FORMAT.name, f"{__name__}.cases", 2)]
