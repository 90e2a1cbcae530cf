import tensorflow as tf

# --- name scopes and repeated names
with tf.name_scope("block"):
    tf.Variable(0.0)
    tf.Variable(0, name="W")
    tf.Variable([1.0], name="w")
    tf.get_variable("shared", [2])
with tf.name_scope("block") as again:
    tf.Variable(0.0)
with tf.name_scope("other"), tf.name_scope(again):
    tf.Variable(0.0)
with tf.name_scope("other"), tf.name_scope(None):
    tf.Variable(0.0, name="shared")
tf.Variable(tf.zeros([2], name="twice"), name="twice")

# --- variable scopes open name scopes
for _ in range(2):
    with tf.variable_scope("outer", reuse=tf.AUTO_REUSE) as outer:
        tf.get_variable("w", [1])
        tf.Variable(0.0, name="v")
with tf.variable_scope("elsewhere"), tf.variable_scope(outer):
    tf.get_variable("x", [1])
    tf.Variable(0.0, name="v")
with tf.variable_scope(outer, auxiliary_name_scope=False):
    tf.Variable(0.0, name="bare")
with tf.variable_scope(outer), tf.name_scope(outer.original_name_scope):
    tf.Variable(0.0, name="back")

# --- default names are numbered, and numbers are freed on leaving
for _ in range(2):
    with tf.variable_scope("net", reuse=tf.AUTO_REUSE):
        for size in (1, 2):
            with tf.variable_scope(None, "layer"):
                tf.get_variable("w", [size])
for size in (3, 4):
    with tf.variable_scope(None, "layer", dtype=tf.float16):
        tf.get_variable("w", [size])

# --- reuse is probed with an exception
with tf.variable_scope("probe") as scope:
    for _ in range(2):
        try:
            tf.get_variable("w", [3])
        except ValueError:
            scope.reuse_variables()
            tf.get_variable("w")


# --- templates and custom getters
def renamed(getter, name, *args, **kwargs):
    return getter(name + "_master", *args, **kwargs)


def body():
    return tf.get_variable("w", dtype=tf.float64, initializer=tf.ones([2, 2], tf.float64))


for template in [tf.make_template("cell", body) for _ in range(2)]:
    template()
    template()
with tf.variable_scope("mixed", custom_getter=renamed):
    tf.get_variable("w", [4])
tf.get_local_variable("local", [1])
tf.Variable(0, collections=[])
