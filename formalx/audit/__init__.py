"""Audits: statements about every point of a classifier's domain. Each is proved, or refuted by a witness.

All three take `allowed` and `given`, as `why` does, and both points of a witness meet them. With `data`, `.rows` has
the index of each row that can start a witness. With `verify`, a second family of method checks the answer. Out of
time, they raise `Timeout`, and claim nothing.

>>> model = fx.fit("instances/animals.csv", target="animal")
>>> found = fx.audit.independent(model, ["ears"])
>>> found.holds, len(found.witness), fx.audit.equivalent(model, model).holds
(False, 2, True)
"""

from formalx.audit.questions import equivalent, independent, monotone, together

__all__ = ["equivalent", "independent", "monotone", "together"]
