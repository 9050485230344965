"""Variable elimination, for networks. It is linear on a tree, and exponential only in a network's width.

schedule  the tables, and the steps in which their variables are eliminated
least     the least product of each of many conditions over a box
search    the counterexamples to a claim
idle      the players that no counterexample needs
"""
