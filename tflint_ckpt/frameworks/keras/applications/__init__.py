"""`keras.applications`: recorded graphs, replayed through the models of Keras's layers."""
