"""What the features of a model range over, and how a user's values are read.

A value is known by its *code*: the position of a label, or the bits of a number. A *cell* is a set of values that a
model does not tell apart, or within which it is smooth.

boxes          points, subsets of a domain, and boxes of those
domain         a feature whose values are labels; `bins` cuts a fitted model's numbers into such
cells          the numbers and categories of an imported model
logic          formulas over the values of features
schema         the classes and domains of one model, which turn an observation into a point
rows           the same for a table
library_input  the kinds of input on which an imported model follows its library
assumptions    what a box leaves out, in words
stored         the keys of a model's file that hold its schema
"""
