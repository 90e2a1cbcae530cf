import collections

import tensorflow as tf


class Linear(tf.Module):
    def __init__(self, units, name=None):
        super().__init__(name=name)
        self.units = units
        self.w = None

    def __call__(self, x):
        if self.w is None:
            self.w = tf.Variable(tf.ones([x.shape[-1], self.units]), name="w")
            self.b = tf.Variable(tf.zeros([self.units]))
        return x @ self.w + self.b


def built(units=2):
    layer = Linear(units)
    layer(tf.ones([1, 3]))
    return layer


# --- containers
m = tf.Module()
m.items = [tf.Variable(1.0), 3, (tf.Variable(2), [tf.Variable([1.0])])]
m.items.append(built())
m.table = {"a/b": tf.Variable(0.0), "c.d": tf.Variable(True), "plain": 1}
m.ordered = collections.OrderedDict(z=tf.Variable(0.0), a=tf.Variable(1.0))
m.pair = collections.namedtuple("Pair", "left right")(tf.Variable(1.0), built(4))
m._hidden = tf.Variable(0, dtype=tf.int64)
tf.train.Checkpoint(m=m).save("out/ckpt")

# --- the shortest path wins, and then the first
v, w, u = tf.Variable(1.0), tf.Variable([1.0]), tf.Variable([1.0, 2.0])
m = tf.Module()
m.deep = [v]
m.z = w
m.a = w
m.table = {"z": u, "a": u}
m.loop = m
tf.train.Checkpoint(m=m, v=v).write("short")
tf.train.Checkpoint(z=v, a=v).write("sorted")


# --- what is not tracked
class Plain:
    def __init__(self):
        self.v = tf.Variable(1.0)


m = tf.Module()
m.plain = Plain()
m.group = {built()}
m.constant = tf.constant(1.0)
m.gone = tf.Variable(1.0)
del m.gone
m.kept = tf.Variable(1.0)
m.kept = tf.Variable([1.0, 2.0])
tf.train.Checkpoint(m=m).write("ckpt")

# --- roots
tf.train.Checkpoint(built()).save("root")
tf.train.Checkpoint(root=built(), step=tf.Variable(0)).save("both")
tf.train.Checkpoint(tf.Variable(1.0)).write("variable")
inner = tf.train.Checkpoint(layer=built())
inner.save("inner")
tf.train.Checkpoint(inner=inner).save("outer")
tf.train.Checkpoint(inner).save("same")


# --- attributes and subclasses of a checkpoint
class State(tf.train.Checkpoint):
    def __init__(self):
        super().__init__(step=tf.Variable(0))
        self.layers = [built(), built(5)]


state = State()
state.later = {"v": tf.Variable(1.0)}
state.write("before")
state.save("ckpt")
state.save("ckpt")
state.write("after")

# --- a manager
checkpoint = tf.train.Checkpoint(step=tf.Variable(1), net=built())
manager = tf.train.CheckpointManager(checkpoint, "runs", max_to_keep=3)
checkpoint.restore(manager.latest_checkpoint)
manager.save()
manager.save(checkpoint_number=7)
tf.train.CheckpointManager(checkpoint, "other", None, checkpoint_name="model").save()

# --- a restore makes the counter, and a read does not
tf.train.Checkpoint(net=built()).save("first")
for name in ("read", "restore"):
    checkpoint = tf.train.Checkpoint(net=built())
    getattr(checkpoint, name)("first-1").expect_partial()
    checkpoint.write(name)

# --- the slots of a TensorFlow 1 optimizer
net, frozen, elsewhere = built(), built(), built()
optimizer = tf.compat.v1.train.AdamOptimizer()
for _ in range(100):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(net(tf.ones([1, 3])) + elsewhere(tf.ones([1, 3])))
    variables = net.trainable_variables + frozen.trainable_variables + elsewhere.variables
    optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
tf.train.Checkpoint(net=net, frozen=frozen, optimizer=optimizer).write("ckpt")
tf.train.Checkpoint(net=net).write("bare")

# --- the order of a module's variables
m = tf.Module()
m.z = tf.Variable([0.0])
m.child = built(7)
m.a = {"y": tf.Variable([0.0, 0.0], trainable=False), "x": tf.Variable([0.0] * 3)}
m.list = [built(4), m.z]
lists = {"all": m.variables, "trainable": m.trainable_variables, "modules": m.submodules}
for name, members in lists.items():
    tf.train.Checkpoint(members=list(members)).write(name)


# --- names in eager execution
class MyBlock(tf.Module):
    @tf.Module.with_name_scope
    def __call__(self):
        with tf.name_scope("inner"):
            return tf.Variable(0.0, name="w")


variables = [tf.Variable(0.0), tf.Variable(0.0), MyBlock()(), MyBlock()(), MyBlock("b")()]
tf.train.Checkpoint(**{f"{i}{v.name}": v for i, v in enumerate(variables)}).write("names")


# --- functions and a SavedModel
class Net(tf.Module):
    def __init__(self):
        self.first, self.second, self.unused = Linear(4), Linear(2), Linear(1)

    @tf.function(input_signature=[tf.TensorSpec([None, 3], tf.float32)])
    def __call__(self, x):
        return self.first(x)

    @tf.function
    def head(self, x):
        return self.second(x)


net = Net()
net.head.get_concrete_function(tf.TensorSpec([None, 6]))
tf.saved_model.save(net, "export")
tf.train.Checkpoint(loaded=tf.saved_model.load("export")).write("again")

# --- a strategy
strategy = tf.distribute.MirroredStrategy()
with strategy.scope():
    net = Linear(2)
    step = tf.Variable(0)
for batch in strategy.experimental_distribute_dataset(
    tf.data.Dataset.from_tensor_slices(tf.ones([4, 5])).batch(2)
):
    strategy.reduce(tf.distribute.ReduceOp.SUM, strategy.run(net, args=(batch,)), axis=None)
tf.train.Checkpoint(net=net, step=step).write("ckpt")

# --- a random generator
tf.train.Checkpoint(noise=tf.random.Generator.from_seed(1)).write("ckpt")

# --- a save that a tensor decides on
step = tf.Variable(0)
initial = tf.initializers.GlorotUniform()([3, 2])
checkpoint = tf.train.Checkpoint(step=step, w=tf.Variable(initial))
checkpoint.b = tf.Variable(tf.random_normal_initializer()(shape=[2], dtype=tf.float64))
for _ in tf.range(4):
    step.assign_add(1)
    if step % 2 == 0:
        checkpoint.write("ckpt")
