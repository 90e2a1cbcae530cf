"""Budgets. Each is well above ordinary use, and spending one that matters leaves a gap."""

RUN_STEPS = 1_500_000
"""Statements, calls and loop iterations in one run."""
FUNCTION_STEPS = 50_000
"""The same, for one function that no run reaches."""
GLANCE_STEPS = 60_000
"""The same, for one look into an arm that is not taken."""
ALL_GLANCES_STEPS = 300_000
LOOP_STEPS = 10_000
"""Steps that a loop may take without asking for a variable, before it is summarized."""
BATCH_LOOP_STEPS = 500
"""The same, for a loop inside another whose iteration has run a graph. It handles the results."""
CALL_DEPTH = 80
ITEMS = 20_000
"""Elements of a container that are tracked one by one."""
TEXT = 2_000_000
"""Characters in a string."""
INTEGER_BITS = 4_096
OPTIONS = 8
"""Alternatives that a joined value keeps apart."""
PACKAGE_FILES = 400
"""An installed package with more source files than this is not interpreted."""
PACKAGE_DEPTH = 8
