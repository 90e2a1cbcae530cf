"""From a project's commands to runs, to pairs of a save and a restore, to verdicts.

The profile is flat, and only doing less pays. Each saving has a test that counts runs, steps or
calls. What is not done, and when:

- A script's run (`discovery/reach.py`, `analysis/agenda.py`): its words lead to no variable, or the
  project's `Budget` is spent on scripts that can show more.
- A run with the defaults, or of a mode (`analysis/stand_ins.py`, `modes.py`): a documented run
  selects the same. A third setting joins two that came to no new line only if it selects somewhere
  new.
- Unreached code (`analysis/budget.py`): beside named runs, the files that they do not import get
  only `SIDE_EFFORT`.
- Speculation (`evaluation/exposure.py`, `speculation.py`): no name in the arm or callback leads to
  a framework, or another run of the script has saved or restored there.
- A loop of data, beyond an iteration or two (`evaluation/haste.py`): in a speculation, or once the
  model is used and before the run is far along. The run is done again exactly if a restore follows,
  if a later save's path or variables are not known, or if a step that can decide a restore follows
  an unknown condition.
- Further epochs (`evaluation/fresh_metrics.py`): they make only metrics that nothing keeps.
- A long list that is computed from nothing (`evaluation/tables.py`): another run has computed it.
- An eager call of a built model (`evaluation/repetition.py`, `keras/repeated_calls.py`): it changed
  nothing, and all that it read is the same. Its tensors are copied for the new inputs.
- A call of an inner layer, or of a long function of tensors (`base/summaries.py`): beyond
  `EXACT_EFFORT`, for inputs of the same sizes. A summary gives fresh tensors and repeats the gaps
  and the counts of automatic names. Unknown sizes may lose their identity.
- A walk of an object graph, or of a layer's weights (`objects/walks.py`, `keras/holdings.py`):
  nothing in it has changed.
- A search of the whole graph, to join two tensors (`base/ancestry.py`): it ends where they part.
- Collecting garbage (`RunState.close`): a run that is over breaks its cycles.

The heap notes the reads of a repeated call, so state that steers it from outside the heap must be
listed in `repetition.py` or `repeated_calls.py`. Values that a run makes by the thousand are
`@immutable` (`core/immutable.py`): only mypy keeps them frozen.
"""
