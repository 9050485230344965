"""The box search, for tree ensembles. numba is loaded only once a search starts.

masks   the trees' leaves as bitsets, worst first
kernel  the branch and bound over boxes, and deletion on top of it
search  runs the kernel in slices, and has the model judge each near tie
"""
