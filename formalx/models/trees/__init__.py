"""Trees, forests and boosted ensembles, as their libraries compute them.

model      the classifier and its file
sums       its scores, and how they become a class
walking    the leaves that rows reach, in numba
aiming     points that reach chosen nodes, for the check of an import
margins    a rival's margin as whole numbers, with room for the library's rounding
claims     its claims, described for the box search and the solvers
splitting  a library's thresholds, as cells of the user's columns
scikit, xgboost, lightgbm   each library's models
"""
