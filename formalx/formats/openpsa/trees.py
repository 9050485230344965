"""From the formulas of a model to the function of its top gate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from formalx.core.files import FilePath, blaming
from formalx.core.names import Names, listed
from formalx.core.text import plural
from formalx.errors import InputError
from formalx.formats.openpsa.chances import Chances, caveat_of
from formalx.formats.openpsa.common_cause import CommonCause, common_causes
from formalx.formats.openpsa.files import read_root
from formalx.formats.openpsa.model import BASIC, GATE, HOUSE, KINDS, REMARKS, Event, Model, whole_number
from formalx.formats.outputs import chosen
from formalx.functions.function import BooleanFunction
from formalx.functions.games import truth
from formalx.games.gates import Gates

_REFERENCES = frozenset(("event", *KINDS))
_CONNECTIVES = ("and", "or", "not", "xor", "iff", "nand", "nor", "imply", "atleast", "cardinality", "constant")
_ARGUMENTS = {"constant": 0, "not": 1, "imply": 2}


class _Formula:
    """The formula of a gate or house event, and the event that each of its references means."""

    def __init__(self, model: Model, event: Event) -> None:
        assert event.definition is not None
        parts = [child for child in event.definition if child.tag not in REMARKS]
        if not parts and event.kind == HOUSE:
            parts = [Element("constant", value="false")]
        if len(parts) != 1:
            raise InputError(f"there must be one formula, not {len(parts)}")
        self.root = parts[0]
        self.reads: dict[Element, Event] = {}
        self._connectives = []
        for element in self.root.iter():
            if element.tag in _REFERENCES:
                if len(element):
                    raise InputError(f"a <{element.tag}> refers to an event, and cannot hold a <{element[0].tag}>")
                self.reads[element] = model.resolve(element, event.scope)
            elif element.tag in _CONNECTIVES:
                self._connectives.append(element)
            else:
                raise InputError(f"<{element.tag}> is not supported; the connectives are {listed(_CONNECTIVES)}")

    def write(self, gates: Gates, literals: dict[Event, int]) -> int:
        made = {element: literals[event] for element, event in self.reads.items()}
        for element in reversed(self._connectives):
            made[element] = _connect(gates, element, [made[child] for child in element])
        return made[self.root]


def _connect(gates: Gates, element: Element, inputs: list[int]) -> int:
    if len(inputs) != _ARGUMENTS.get(element.tag, len(inputs) or 1):
        raise InputError(f"a <{element.tag}> has {plural(len(inputs), 'argument')}")
    match element.tag:
        case "and":
            return gates.all(inputs)
        case "or":
            return gates.any(inputs)
        case "not":
            return -inputs[0]
        case "nand":
            return -gates.all(inputs)
        case "nor":
            return -gates.any(inputs)
        case "xor":
            return gates.xor(inputs)
        case "iff":  # the format makes it associative, so it holds when an even number of inputs are false
            return -gates.xor(-literal for literal in inputs)
        case "imply":
            return gates.any([-inputs[0], inputs[1]])
        case "atleast":
            return gates.at_least(whole_number(element, "min"), inputs)
        case "cardinality":
            least, most = whole_number(element, "min"), whole_number(element, "max")
            if least > most:
                raise InputError(f"a <cardinality> has a min of {least}, above its max of {most}")
            return gates.all([gates.at_least(least, inputs), -gates.at_least(most + 1, inputs)])
    return gates.constant(truth(element.get("value"), "a constant"))


def _within(event: Event, error: InputError) -> InputError:
    return InputError(f"in the {event.kind} {event.name}, {error}")


def _formulas(model: Model) -> dict[Event, _Formula]:
    """Each formula comes after those that it reads."""
    formulas = {}
    for event in model.events.values():
        if event.kind != BASIC:
            try:
                formulas[event] = _Formula(model, event)
            except InputError as error:
                raise _within(event, error) from None
    graph = {
        event: [read for read in formula.reads.values() if read in formulas] for event, formula in formulas.items()
    }
    try:
        return {event: formulas[event] for event in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise InputError(f"the gates form a cycle: {listed(event.name for event in error.args[1][::-1])}") from None


def _top(model: Model, formulas: dict[Event, _Formula], top: str | None) -> Event:
    gates = [event for event in model.events.values() if event.kind == GATE]
    if top is None:
        used = {event for formula in formulas.values() for event in formula.reads.values()}
        gates = [gate for gate in gates if gate not in used]
        return gates[chosen(Names((gate.name for gate in gates), "top gate"), None)]
    by_name = {path: gate for path, gate in model.paths.items() if gate.kind == GATE}
    by_name |= {gate.name: gate for gate in gates}
    names = Names(by_name, "gate")
    private = [gate for gate in gates if gate.name == f"{gate.scope.prefix}{top}"]
    return private[0] if len(private) == 1 and not names.matches(top) else by_name[names[chosen(names, top)]]


def _failures(gates: Gates, events: list[Event], causes: list[CommonCause]) -> dict[Event, int]:
    """The literal of each basic event. A member of a group fails alone, or by any cause that it shares."""
    literals = {event: node for node, event in enumerate(events, 1)}
    shared = defaultdict(list)
    for node, cause in enumerate(causes, len(events) + 1):
        for member in cause.members:
            shared[member].append(node)
    return literals | {member: gates.any([literals[member], *nodes]) for member, nodes in shared.items()}


def read_fault_tree(
    paths: Sequence[FilePath], top: str | None, encoding: str | None, time: object = None
) -> BooleanFunction:
    """The function of the top gate, over the basic events and the common causes."""
    roots = [read_root(path, encoding) for path in paths]
    with blaming(listed(map(str, paths), most=3)):
        model = Model(roots)
        causes = common_causes(model)
        formulas = _formulas(model)
        events = model.basic_events()
        gates = Gates(len(events) + len(causes))
        literals = _failures(gates, events, causes)
        for event, formula in formulas.items():
            try:
                literals[event] = formula.write(gates, literals)
            except InputError as error:
                raise _within(event, error) from None
        names = [*(event.name for event in events), *(cause.name for cause in causes)]
        function = BooleanFunction.from_gates(names, gates, literals[_top(model, formulas, top)], "fault tree")
    function._body = function._body._replace(chances=Chances(model, events, causes, time), fault_tree=True)
    function.caveat = caveat_of(roots)
    model.warn()
    return function
