"""What the user knows of the domain: features that are fixed, values that are allowed, and a formula that is given.

logic    formulas over the values of features, and boxes of such values
reading  from the user's words to one formula
tables   the tables of a naive model or a network, narrowed to such boxes
within   a claim that need hold only where that formula does
"""
