"""What the real libraries accept and offer, and what becomes of the part that has no model.

Each call is bound through the signature that was recorded from the release in use. An argument or
member that no model reads, and that `harmless.py` does not list, leaves a gap;
`tests/frameworks/surface_unknown.txt` names them all.

A member that the release lacks, such as `_trainable_weights` in Keras 3, leaves a gap, and so does
assigning to a read-only one. Where the range of versions allows, the check uses the releases that
have it.
"""
