"""Linear classifiers and naive Bayes over numbers: a class's score is a constant plus one term for each column.

model   the classifier, its claims and its file
scores  its scores, in exact fractions of the library's floats
curves  logarithms and powers of a feature, in which a term may be linear
denial  the claim that one of three or more classes is not predicted
scikit  scikit-learn's estimators, with the steps before them folded in
"""
