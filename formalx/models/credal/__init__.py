"""The naive credal classifier: the model, fitting it, and the claims that it makes."""

from formalx.core.packages import Cases, Importer
from formalx.models.credal.stored import FORMAT

FORMATS = [FORMAT]
IMPORTERS = [Importer(["CategoricalNB", "BernoulliNB"], f"{__name__}.importing", rank=0)]
CASES = [Cases(FORMAT.name, f"{__name__}.cases", 4)]
