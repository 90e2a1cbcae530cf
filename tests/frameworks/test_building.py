"""Variables that are made late, in parts, or through private modules."""

from graphs import interpret

from tflint_ckpt.core.events import Save


def saves(outcome):
    return [event.inventory for event in outcome.rt.record.events if isinstance(event, Save)]


def test_a_loop_over_unknown_data_builds_a_lazy_model_once():
    outcome = interpret(
        """
        import tensorflow as tf
        layer, optimizer = tf.keras.layers.Dense(2), tf.keras.optimizers.SGD()
        for epoch in range(20):
            for batch in unknown:
                with tf.GradientTape() as tape:
                    loss = layer(tf.ones([1, 3]))
                optimizer.apply_gradients(zip(tape.gradient(loss, layer.weights), layer.weights))
        tf.train.Checkpoint(layer=layer).save("model")
        """,
        version=(2, 15),
    )
    [saved] = saves(outcome)
    assert [v.certain for v in saved.variables if v.key.startswith("layer/")] == [True, True]


def test_an_optimizer_that_may_have_run_keeps_its_hyperparameters():
    outcome = interpret(
        """
        import tensorflow as tf
        w, optimizer = tf.Variable([1.0]), tf.keras.optimizers.Adam()
        if unknown:
            optimizer.apply_gradients([(tf.ones([1]), w)])
        optimizer.apply_gradients([(tf.ones([1]), w)])
        tf.train.Checkpoint(w=w, optimizer=optimizer).save("model")
        """,
        version=(2, 10),
    )
    names = [variable.name for variable in outcome.rt.record.variables]
    assert len(names) == len(set(names))
    assert all(variable.certain for variable in saves(outcome)[0].variables)


def test_keys_made_from_the_names_of_parts_are_not_known():
    outcome = interpret(
        """
        import tensorflow as tf
        tf.get_variable("w", [4], partitioner=tf.fixed_size_partitioner(2))
        tf.train.Saver({v.op.name: v for v in tf.global_variables()}).save(tf.Session(), "model")
        """
    )
    assert outcome.gaps == ["it is not known which variables this covers"]


def test_keras_is_modelled_under_its_private_root():
    source = "from keras.src.layers import Dense\nDense(2).build((1, 3))"
    outcome = interpret(source, version=(2, 20))
    assert (len(outcome.rt.record.variables), outcome.gaps) == (2, [])
