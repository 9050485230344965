"""Values that share a game out among its players, and the sufficient value over each of them.

After Labreuche, "Explanation of pseudo-Boolean functions using cooperative game theory and prime implicants".
"""
