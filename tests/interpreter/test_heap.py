from tflint_ckpt.interpreter.heap import Cell, Heap, Table


def test_going_to_a_snapshot_undoes_and_redoes_writes() -> None:
    heap, table = Heap(), Table[str, int]({"a": 1})
    before = heap.snapshot()
    heap.write(table, "a", None)
    heap.write(table, "b", 2)
    after = heap.snapshot()
    heap.goto(before)
    assert table == {"a": 1}
    heap.goto(after)
    assert table == {"b": 2}


def test_a_join_merges_every_path() -> None:
    heap, cell = Heap(), Cell(frozenset({0}), frozenset.union)
    start = heap.snapshot()
    ends = [start]
    for number in (1, 2):
        heap.goto(start)
        cell.set(heap, frozenset({number}))
        ends.append(heap.snapshot())
    heap.join(ends)
    assert cell.get() == {0, 1, 2}


def test_only_the_path_that_made_a_cell_has_a_say_in_it() -> None:
    heap = Heap()
    start = heap.snapshot()
    cell = Cell(5, max)
    heap.snapshot()
    cell.set(heap, 1)
    heap.join([start, heap.snapshot()])
    assert cell.get() == 1


def test_a_cell_can_hold_none() -> None:
    heap, cell = Heap(), Cell[int | None](None, lambda a, b: a or b)
    start = heap.snapshot()
    cell.set(heap, 1)
    end = heap.snapshot()
    heap.goto(start)
    assert cell.get() is None
    heap.join([start, end])
    assert cell.get() == 1


def test_writes_to_one_entry_are_undone_and_redone_in_order():
    table = Table({"a": (0,), "b": (0,)})
    heap = Heap()
    start = heap.snapshot()
    for key, value in ("a", (1,)), ("a", (2,)), ("a", None), ("a", (3,)), ("a", (4,)), ("b", (5,)):
        heap.write(table, key, value)
    end = heap.snapshot()
    heap.goto(start)
    assert table == {"a": (0,), "b": (0,)}
    heap.goto(end)
    assert list(table.items()) == [("b", (5,)), ("a", (4,))]
