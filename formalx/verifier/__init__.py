"""Checks of an answer: by a certificate where there can be one, and by comparing engines.

verification  which checks an answer gets, and `report` says how they went
certificates  making, saving and checking a certificate; `proving` finds the proofs
source        the model's own word on a coalition, from what the user wrote
comparison    every engine answers, and the source judges each answer; `derived` and `duality` go further
reading       a second reading of the observation, the constraints and a table
words, rules  what is said beside the primes
printed       reads the text and the JSON back
claims        someone else's explanations
campaign      random cases, which `cases` makes
"""
