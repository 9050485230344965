"""The box search: a point of a box at which a tree ensemble's claim fails, or a proof that there is none.

It is branch and bound, in whole numbers. Floats only steer it. numba is loaded only once a search starts.

residual  the trees cut down to a box, which is what each node of the search works on
climbing  local search, which finds most counterexamples
bound     the Lagrangian bound, which closes most boxes, and the choice of where to branch
hybrids   the same kind of bound for the search for a smallest prime, from one counterexample
kernel    the branch and bound, and deletion on top of it
cheapest  the branch and bound for the cheapest counterexample, where each cell has a price
prepared  a claim's trees as the kernel reads them, and the memory that it works in
search    runs the kernel in slices, and has the model judge each near tie

numba fails to type some uses of `:=`, so the compiled functions have none.
"""
