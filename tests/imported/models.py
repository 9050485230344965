"""Small fitted estimators of every covered kind, and inputs that sit on their thresholds."""

import warnings
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble, linear_model, naive_bayes, svm, tree
from sklearn import preprocessing as pre
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from xgboost import XGBClassifier, XGBRFClassifier

NUMBERS = ["age", "net income", "debts"]


def loans(classes, kind):
    """`kind` says what the table has beside numbers: "gaps", "text", "category", "codes", "float32" or "array"."""
    random = np.random.default_rng(classes)
    x = pd.DataFrame(
        {
            "age": random.integers(18, 70, 240).astype(float),
            "net income": random.normal(3, 1.3, 240).round(2),
            "debts": random.integers(0, 4, 240).astype(float),
        }
    )
    home = random.choice(["own", "rent", "free", "boat"], 240, p=[0.4, 0.4, 0.17, 0.03])
    score = x["age"] / 15 + x["net income"] - x["debts"] + 2 * (home == "own") + random.normal(0, 0.7, 240)
    if "text" in kind or "category" in kind:
        x["home"] = pd.Series(home, dtype="category" if "category" in kind else None)
    if "gaps" in kind:
        x = x.mask(random.random(x.shape) < [0, 0.15, 0, 0.1][: x.shape[1]])
    y = pd.qcut(score, classes, labels=False).to_numpy()
    x = x.astype("float32") if "float32" in kind else x.astype({"debts": int}) if "codes" in kind else x
    return x.to_numpy() if "array" in kind else x, y


def by_type(numbers, text, **options):
    return make_column_transformer((numbers, NUMBERS), (text, ["home"]), **options)


def filled(*steps, **options):
    return make_pipeline(SimpleImputer(**options), *steps)


def xgb(**options):
    return XGBClassifier(**{"n_estimators": 5, "max_depth": 2, "n_jobs": 1} | options)


def lgbm(**options):
    small = {"n_estimators": 4, "num_leaves": 4, "min_child_samples": 5, "min_data_per_group": 3, "cat_smooth": 1}
    return LGBMClassifier(**small | {"verbose": -1, "n_jobs": 1} | options)


def forest(**options):
    return ensemble.RandomForestClassifier(**{"n_estimators": 4, "max_depth": 3, "random_state": 0} | options)


def bagged(**options):
    return ensemble.BaggingClassifier(tree.DecisionTreeClassifier(max_depth=3), 4, random_state=0, **options)


def hist(**options):
    return ensemble.HistGradientBoostingClassifier(max_iter=4, max_depth=2, learning_rate=0.5, **options)


def hot(**options):
    return pre.OneHotEncoder(**{"handle_unknown": "ignore"} | options)


def bins(encode):
    return pre.KBinsDiscretizer(4, encode=encode, strategy="uniform")


LOGISTIC = linear_model.LogisticRegression
TREES = {
    "tree": ("gaps", lambda: tree.DecisionTreeClassifier(max_depth=4, random_state=0)),
    "extra tree": ("array", lambda: tree.ExtraTreeClassifier(max_depth=4, random_state=0)),
    "forest": ("gaps", forest),
    "forest of votes": ("", lambda: forest(max_depth=None, max_samples=12)),
    "extra trees": ("", lambda: ensemble.ExtraTreesClassifier(3, max_depth=3, random_state=0)),
    "gradient boosting": ("", lambda: ensemble.GradientBoostingClassifier(n_estimators=4, max_depth=2, random_state=0)),
    "hist": ("gaps", hist),
    "hist categories": ("gaps category", hist),
    "hist codes": ("codes", lambda: hist(categorical_features=["debts"])),
    "adaboost": ("", lambda: ensemble.AdaBoostClassifier(n_estimators=7, random_state=0)),
    "bagging": ("gaps", lambda: bagged(max_features=2, bootstrap_features=True, max_samples=30)),
    "xgboost": ("gaps", xgb),
    "xgboost dart": ("", lambda: xgb(booster="dart", rate_drop=0.5)),
    "xgboost forest": ("array", lambda: XGBRFClassifier(n_estimators=3, max_depth=2, n_jobs=1)),
    "xgboost missing=0": ("gaps", lambda: xgb(missing=0.0)),
    "xgboost categories": ("gaps category", lambda: xgb(enable_categorical=True, max_cat_to_onehot=1)),
    "xgboost sparse": ("text", lambda: make_pipeline(by_type(pre.MaxAbsScaler(), hot(), sparse_threshold=1), xgb())),
    "xgboost float32": ("float32", lambda: make_pipeline(pre.StandardScaler(), xgb())),
    "lightgbm": ("gaps", lgbm),
    "lightgbm zeros": ("gaps", lambda: lgbm(zero_as_missing=True)),
    "lightgbm forest": ("array", lambda: lgbm(boosting_type="rf", subsample=0.6, subsample_freq=1)),
    "lightgbm categories": ("gaps category", lgbm),
    "scaled": ("", lambda: make_pipeline(pre.StandardScaler(), pre.MinMaxScaler(clip=True), forest())),
    "robust": ("gaps", lambda: make_pipeline(pre.RobustScaler(), VarianceThreshold(0.3), xgb())),
    "logarithms": ("", lambda: make_pipeline(pre.MinMaxScaler(), pre.FunctionTransformer(np.log1p), forest())),
    "roots": ("gaps", lambda: make_pipeline(pre.FunctionTransformer(np.cbrt), lgbm())),
    "powers": ("gaps", lambda: make_pipeline(pre.PowerTransformer(), hist())),
    "powers float32": ("float32", lambda: make_pipeline(pre.PowerTransformer(), xgb())),
    "quantiles": ("gaps", lambda: make_pipeline(pre.QuantileTransformer(n_quantiles=30), hist())),
    "normal quantiles": (
        "",
        lambda: make_pipeline(pre.QuantileTransformer(n_quantiles=99, output_distribution="normal"), forest()),
    ),
    "target": (
        "gaps text",
        lambda: make_pipeline(by_type("passthrough", pre.TargetEncoder()), forest(max_features=None)),
    ),
    "binned": ("", lambda: make_pipeline(bins("onehot"), forest())),
    "imputed": ("gaps", lambda: filled(forest(), add_indicator=True)),
    "imputed zeros": ("", lambda: filled(hist(), missing_values=0, add_indicator=True)),
    "ordinal": (
        "gaps text",
        lambda: make_pipeline(
            by_type("passthrough", pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)), hist()
        ),
    ),
    "searched": (
        "gaps text",
        lambda: GridSearchCV(
            make_pipeline(by_type(filled(), filled(hot(min_frequency=20), strategy="most_frequent")), forest()),
            {"randomforestclassifier__max_depth": [2, 3]},
            cv=2,
        ),
    ),
}
ADDITIVE = {
    "logistic": ("", LOGISTIC),
    "linear svc": ("array", lambda: make_pipeline(pre.StandardScaler(), svm.LinearSVC())),
    "sgd": ("", lambda: make_pipeline(pre.MinMaxScaler(clip=True), linear_model.SGDClassifier(random_state=0))),
    "ridge": ("", lambda: make_pipeline(SelectKBest(k=2), linear_model.RidgeClassifier())),
    "lda": ("float32", LinearDiscriminantAnalysis),
    "gaussian": ("gaps", lambda: filled(pre.RobustScaler(), naive_bayes.GaussianNB(), add_indicator=True)),
    "multinomial": ("", lambda: make_pipeline(pre.MinMaxScaler(), naive_bayes.MultinomialNB())),
    "complement": ("text", lambda: make_pipeline(by_type(bins("onehot"), hot()), naive_bayes.ComplementNB())),
    "bernoulli": ("text", lambda: make_pipeline(by_type(pre.StandardScaler(), hot()), naive_bayes.BernoulliNB())),
    "categorical": ("", lambda: make_pipeline(bins("ordinal"), naive_bayes.CategoricalNB())),
    "union": ("", lambda: make_pipeline(make_union(pre.MaxAbsScaler(), bins("onehot-dense")), LOGISTIC())),
    "mixed": (
        "gaps text",
        lambda: make_pipeline(
            make_column_transformer(
                (filled(pre.StandardScaler(), add_indicator=True), make_column_selector(dtype_include="number")),
                (hot(drop="first", handle_unknown="infrequent_if_exist", min_frequency=20), ["home"]),
            ),
            LOGISTIC(),
        ),
    ),
    "one against rest": ("", lambda: OneVsRestClassifier(make_pipeline(pre.StandardScaler(), LOGISTIC()))),
    "target logistic": ("text", lambda: make_pipeline(by_type(pre.StandardScaler(), pre.TargetEncoder()), LOGISTIC())),
    "log linear": (
        "gaps",
        lambda: filled(pre.FunctionTransformer(np.log1p), pre.StandardScaler(), LOGISTIC(), add_indicator=True),
    ),
    "root linear": ("array", lambda: make_pipeline(pre.MinMaxScaler(), pre.FunctionTransformer(np.sqrt), LOGISTIC())),
    "power linear": ("", lambda: make_pipeline(pre.RobustScaler(), pre.PowerTransformer(), LOGISTIC())),
    "power linear float32": ("float32", lambda: make_pipeline(pre.PowerTransformer(), LOGISTIC())),
    "quantile linear": ("", lambda: make_pipeline(pre.QuantileTransformer(n_quantiles=9), LOGISTIC())),
    "dropped": ("text", lambda: make_pipeline(make_column_transformer(("passthrough", NUMBERS[:2])), LOGISTIC())),
}

with suppress(ImportError):  # the run on the oldest libraries has no imbalanced-learn
    from imblearn import ensemble as balanced
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline as with_samplers
    from imblearn.under_sampling import RandomUnderSampler

    TREES |= {
        "balanced forest": ("", lambda: balanced.BalancedRandomForestClassifier(4, max_depth=3, random_state=0)),
        "balanced bagging": (
            "",
            lambda: balanced.BalancedBaggingClassifier(tree.DecisionTreeClassifier(max_depth=3), 3, random_state=0),
        ),
        "balanced boosting": ("", lambda: balanced.RUSBoostClassifier(n_estimators=5, random_state=0)),
        "undersampled": ("", lambda: with_samplers(RandomUnderSampler(random_state=0), xgb())),
    }
    ADDITIVE["oversampled"] = "", lambda: with_samplers(pre.StandardScaler(), SMOTE(random_state=0), LOGISTIC())


@cache
def fitted(name, classes):
    kind, make = (TREES | ADDITIVE)[name]
    x, y = loans(classes, kind)
    with warnings.catch_warnings(action="ignore"):
        return make().fit(x, y), x


def library(estimator, data, rows):
    """The estimator's own labels for some rows, which are lists of values."""
    if isinstance(data, np.ndarray):
        return [*map(str, estimator.predict(np.array(rows, dtype=float)))]
    frame = pd.DataFrame(rows, columns=data.columns).astype(data.dtypes.to_dict())
    with warnings.catch_warnings(action="ignore"):
        return [*map(str, estimator.predict(frame))]


def probes(model, data, place):
    """For one column: the values in the data, and both sides of every cut."""
    cells, stored = pd.DataFrame(data).iloc[:, place], model.stored()["features"][place]
    if "cuts" not in stored:
        return cells.drop_duplicates().tolist()
    cuts = np.array([*(cut for cut in stored["cuts"] if abs(cut) < 1e30)], dtype=cells.dtype)
    sides = [np.nextafter(cuts, side, dtype=cuts.dtype) for side in (-np.inf, np.inf)]
    return [
        *np.unique([cuts, *sides]).tolist(),
        float(cells.min()),
        float(cells.max()),
        *[np.nan] * int(cells.isna().any()),
    ]
