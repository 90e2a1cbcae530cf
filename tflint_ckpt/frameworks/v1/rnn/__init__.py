"""The recurrent cells of TF1, and the loops that run them."""
