"""Bayesian and credal networks as classifiers, and the tree-augmented classifier.

model    the classifier and its file, whose variables `stored` reads
views    the tables, and those that count given which features are observed
batch    dominance at many rows at once, in floats with a bound on their error
tan      fitting a tree-augmented classifier
bif      the Bayesian Interchange Format
"""
