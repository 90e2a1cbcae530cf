"""Budgets. Each is well above ordinary use, and spending one that matters leaves a gap."""

RUN_STEPS = 1_500_000
"""Statements, calls and loop iterations in one run."""
RUN_EFFORT = 200_000
"""For a run that nobody named: its steps, speculative ones included, variables and joins."""
SCRIPT_EFFORT = 400_000
"""The same, for all such runs of one script together."""
PROJECT_EFFORT = 400_000
"""The same, for a whole project. No further run is started beyond it."""
EFFORT_PER_LINE = 8
"""What each line of the project's TensorFlow code adds to that."""
SPARE_EFFORT = 150_000
"""Beyond this, a run is made only if it may show a new save or restore."""
LOCK_EFFORT = 250_000
"""What recording a lock may add to the runs of a check. No further script is read beyond it."""
STAGE_EFFORT = 60_000
"""What each later stage, such as the detours, gets even where that is spent."""
SIDE_EFFORT = 25_000
"""Beside named runs, for the unreached code of the scripts, of the other files, and of each."""
TRIAL_EFFORT = 150_000
"""Beyond this, no further run with edits put back is made to find the one that breaks a lock."""
LEAST_TRIAL_EFFORT = 500
GUARD_EFFORT = 60_000
"""For one call of a public function or class."""
ALL_GUARDS_EFFORT = 400_000
"""For all of those. No further one is tried beyond it."""
APPLICATION_GUARDS_EFFORT = 150_000
"""The same, in a project whose scripts save, and that nobody installs."""
DOCUMENTED_DISCOUNT = 10
"""A documented command that is followed to its end costs its script this many times less."""
LEAST_EFFORT = 10_000
"""What each further run of a script gets once its effort is spent."""
VARIABLE_EFFORT = 8
MERGES_PER_EFFORT = 4
LAYER_EFFORT = 3
"""For a call of a Keras layer, where a step of the program counts 1."""
TENSOR_EFFORT = 0.25
NODE_EFFORT = 1
"""For each object in a walk of an object graph, and again in its inventory."""
WORD_EFFORT = 0.02
"""For each part of an identity."""
EXACT_EFFORT = 15_000
"""Beyond this, a summary may stand for the call of a built layer, or of a long computation."""
LONG_COMPUTATION = 100
"""The steps from which a function of tensors is worth a summary."""
FUNCTION_STEPS = 50_000
"""The steps for one function that no run reaches."""
TABLE_STEPS = 2_000
"""From these on, a list that a function makes from nothing is kept for the other runs."""
SPECULATION_STEPS = 60_000
"""The steps for one speculation in an arm that is not taken."""
GLANCE_STEPS = 200
"""The same, in an arm that can reach no framework. It may still show the values of a setting."""
REACHED_VALUES = 2_000
"""The functions and objects that are looked at in order to tell that."""
ALL_SPECULATION_STEPS = 300_000
LOOP_STEPS = 10_000
"""A loop is summarized after this many steps and joined entries without asking for a variable."""
BATCH_LOOP_STEPS = 500
"""The same, for a loop inside another whose iteration has run a graph. It handles the results."""
HASTY_STEPS = 400
"""The same, for a loop on whose results no checkpoint is likely to depend."""
FORESIGHT_STEPS = 1_000
"""After these, a loop that is well on its way past its limit is not waited for."""
LONG_ITERATION = 200
"""The effort from which a loop's body is run as few times as its summary allows."""
BETTING_EFFORT = 40_000
"""Beyond this, a run does not begin to hurry. To do it all again would cost more than loops do."""
BLIND_ITERATION = 1_000
"""The effort from which a loop does not go on saving or restoring the same unknown model."""
REBUILDING_EFFORT = 20_000
"""What the rest of a loop may take that builds and saves one more such model in each iteration."""
BUILDING_ITERATIONS = 300
"""Iterations that create variables, in a loop without an end in sight."""
GENERATOR_STEPS = 200
"""Statements that a generator is stepped through for one item, before it is run to its end."""
STEPPED_ITEMS = 64
"""Items that are taken from a generator one at a time, before it is run to its end."""
SUMMARY_ROUNDS = 8
"""Iterations that stand for the rest of a loop, while they keep making known values unknown."""
CALL_DEPTH = 80
SHALLOW_RECURSION = 8
DEEP_CALLS = 2_000
"""Calls in one run to a function that is already running more than `SHALLOW_RECURSION` times."""
ITEMS = 20_000
"""Elements of a container that are tracked one by one."""
NESTED_ITEMS = 100_000
"""Elements of nested containers that are copied, compared or printed as a whole."""
TEXT = 2_000_000
"""Characters in a string."""
CHARACTERS_PER_STEP = 200
"""Building a long string costs steps, which bounds the memory of all strings together."""
INTEGER_BITS = 4_096
OPTIONS = 8
"""Alternatives that a joined value keeps apart."""
PACKAGE_FILES = 400
"""An installed package with more source files than this is not interpreted."""
PACKAGE_DEPTH = 8
IDENTITY_PARTS = 3_000
"""The values that one identity is made from. What depends on more has none."""
BLOCKS = 2_000
"""The passages through gaps that one path tells apart."""
