"""The networks that ship with slim, built from its layers so that `arg_scope` reaches them."""
