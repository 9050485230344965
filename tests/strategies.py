"""Hypothesis strategies for credal models with ties, near ties, zeros, gaps and unreachable bounds."""

from fractions import Fraction

from hypothesis import strategies as st

from tests.definitions import Credal
from tests.support import document

NEAR = Fraction(1, 10**15)


@st.composite
def distributions(draw, size, precise):
    weights = draw(st.lists(st.sampled_from([1, 2, 3, 0, 8]), min_size=size, max_size=size).filter(any))
    widths = st.just(0) if precise else st.sampled_from([0, Fraction(1, 20), NEAR, Fraction(1, 2)])
    points = [Fraction(weight, sum(weights)) for weight in weights]
    return [[max(0, point - draw(widths)), min(1, point + draw(widths))] for point in points]


@st.composite
def observed_models(draw, most_classes=4):
    classes = list("abcd")[: draw(st.integers(2, most_classes))]
    precision = draw(st.sampled_from([st.booleans(), st.just(False), st.just(True)]))
    features = {}
    for place in range(draw(st.integers(1, 5))):
        size = draw(st.sampled_from([2, 3, 2, 1]))
        rows = {y: draw(distributions(size, draw(precision))) for y in classes}
        fresh = {f"v{value}": {y: rows[y][value] for y in classes} for value in range(size)}
        features[f"f{place}"] = features["f0"] if features and draw(st.integers(0, 3)) == 3 else fresh
    prior = dict(zip(classes, draw(distributions(len(classes), draw(precision))), strict=True))
    x = {name: draw(st.sampled_from([*values])) for name, values in features.items() if draw(st.integers(0, 7)) < 7}
    if draw(st.booleans()):  # a and b tie, or nearly, at some completion
        model = Credal(document(prior, features))
        z = {name: draw(st.sampled_from([value, *features[name]])) for name, value in x.items()}
        low, high = model.likelihood(z, "a", 0), model.likelihood(z, "b", 1)
        if low and high:
            weights = dict.fromkeys(classes, min(low, high))
            weights |= {"a": high, "b": low * (1 + draw(st.sampled_from([0, NEAR, -NEAR])))}
            prior = {y: weight / sum(weights.values()) for y, weight in weights.items()}
    return document(prior, features), x
