"""Work on a second thread must look like a plain `map`."""

import pytest

from earpoint.errors import EarpointError
from earpoint.util.pipeline import one_ahead


def test_results_keep_their_order_and_only_one_item_is_drawn_ahead():
    items = iter(range(100))
    squares = one_ahead(lambda number: number**2, items)
    assert [next(squares) for _ in range(3)] == [0, 1, 4]
    squares.close()
    assert next(items) == 4


def test_what_came_before_a_fault_in_the_input_is_still_given():
    def items():
        yield from (1, 2)
        raise EarpointError("cut short")

    given = []
    with pytest.raises(EarpointError, match="cut short"):
        given.extend(one_ahead(str, items()))
    assert given == ["1", "2"]
