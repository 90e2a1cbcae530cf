"""The evaluator's own parts: frames, handlers, budgets and the record. No model imports them."""
