"""Linear classifiers and naive Bayes over numbers: a class's score is a constant plus one term for each column.

model   the scores, in exact fractions of the library's floats
claims  each rival as one inequality, for the closed form and the solvers
scikit  scikit-learn's estimators, with the steps before them folded in
"""

from formalx.core.packages import Cases, Importer
from formalx.models.additive.stored import FORMAT

_LINEAR = "LogisticRegression LogisticRegressionCV LinearSVC SVC NuSVC SGDClassifier RidgeClassifier RidgeClassifierCV"
_OTHERS = "Perceptron PassiveAggressiveClassifier LinearDiscriminantAnalysis"
_BAYES = "GaussianNB MultinomialNB ComplementNB BernoulliNB CategoricalNB"

FORMATS = [FORMAT]
IMPORTERS = [Importer(f"{_LINEAR} {_OTHERS} {_BAYES}".split(), f"{__name__}.scikit")]
CASES = [Cases(FORMAT.name, f"{__name__}.cases", 2)]
