"""The files of the package import one another in no circle, even for annotations."""

import grimp
import networkx as nx


def test_there_is_no_circle():
    graph = grimp.build_graph("formalx", cache_dir=None)
    imports = nx.DiGraph(
        (one, other) for one in graph.modules for other in graph.find_modules_directly_imported_by(one)
    )
    assert len(imports) > 100
    assert [sorted(circle) for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []
