import tensorflow as tf
from tensorflow.contrib import slim
from tensorflow.contrib.slim.nets import alexnet, inception, overfeat, resnet_v1, vgg
from tensorflow.contrib.slim.python.slim.nets import inception_v2, resnet_utils, resnet_v2
from tf_slim.nets import inception_v3


def images(size):
    return tf.placeholder(tf.float32, [2, size, size, 3])


def kernels_only():
    return slim.arg_scope([slim.conv2d], biases_initializer=None)


def show(outputs):
    """Record the name and shape of each end point, as a variable."""
    output, end_points = outputs
    tf.get_variable("output", output.shape)
    for name, tensor in end_points.items():
        tf.get_variable("end/" + name, tensor.shape)


def summarize(label, network, scope, size, **options):
    """Record a network that is too long to list: some counts, and the shape of its output."""
    with tf.Graph().as_default(), slim.arg_scope(scope):
        output, end_points = network(images(size), **options)
        variables = tf.global_variables()
        keys = ("trainable_variables", "moving_vars", "regularization_losses")
        counts = [len(variables), len(end_points), *(len(tf.get_collection(k)) for k in keys)]
        blocks = [sum(f"/block{n}/" in v.name for v in variables) for n in (1, 2, 3, 4)]
    tf.get_variable(label + "/counts", counts)
    tf.get_variable(label + "/blocks", blocks)
    tf.get_variable(label + "/output", output.shape)


# --- resnet-v1
blocks = [resnet_v1.resnet_v1_block("a", 2, 2, 2), resnet_v1.resnet_v1_block("b", 2, 1, 2)]
with slim.arg_scope(resnet_v1.resnet_arg_scope(batch_norm_scale=False)):
    show(resnet_v1.resnet_v1(images(33), blocks, 5, output_stride=8))

# --- resnet-v2
blocks = [resnet_v2.resnet_v2_block("a", 2, 2, 2), resnet_v2.resnet_v2_block("b", 4, 1, 2)]
with slim.arg_scope(resnet_utils.resnet_arg_scope()):
    show(resnet_v2.resnet_v2(images(40), blocks, global_pool=False, scope="net"))
    resnet_v2.resnet_v2(images(64), blocks, is_training=False, reuse=True, scope="net")


# --- resnet-parts
def unit(x, width, stride, rate):
    return resnet_utils.conv2d_same(x, width * rate, 3, stride, rate)


units = [{"width": 2, "stride": 2}] * 3
blocks = [resnet_utils.Block(None, unit, units)]
with kernels_only():
    x, _ = resnet_v1.resnet_v1(images(15), blocks, None, True, False, 2, include_root_block=False)
    x = resnet_v2.bottleneck(resnet_utils.subsample(x, 3), 4, 2, 2)
    x = resnet_v1.bottleneck(resnet_v1.bottleneck(x, 8, 2, 1), 8, 2, 1, rate=2)
tf.get_variable("output", x.shape)

# --- resnet-depths
scope = resnet_v1.resnet_arg_scope()
size = resnet_v1.resnet_v1.default_image_size
summarize("v1_50", resnet_v1.resnet_v1_50, scope, size, num_classes=7)
summarize("v1_101", resnet_v1.resnet_v1_101, {}, size, global_pool=False)
summarize("v1_152", resnet_v1.resnet_v1_152, {}, 65, global_pool=False, output_stride=8)
summarize("v1_200", resnet_v1.resnet_v1_200, {}, 65)
summarize("v2_50", resnet_v2.resnet_v2_50, scope, 97, global_pool=False, output_stride=16)
summarize("v2_101", resnet_v2.resnet_v2_101, {}, size, num_classes=7)
summarize("v2_152", resnet_v2.resnet_v2_152, {}, size, global_pool=False, output_stride=4)
summarize("v2_200", resnet_v2.resnet_v2_200, {}, size, global_pool=False)

# --- vgg
with slim.arg_scope(vgg.vgg_arg_scope()):
    show(vgg.vgg_16(images(vgg.vgg_16.default_image_size), 10))
with kernels_only():
    vgg.vgg_a(images(224))
    vgg.vgg_e(images(256), spatial_squeeze=False, scope="e")

# --- alexnet
with slim.arg_scope(alexnet.alexnet_v2_arg_scope()), kernels_only():
    show(alexnet.alexnet_v2(images(300), 10, spatial_squeeze=False))

# --- overfeat
with slim.arg_scope(overfeat.overfeat_arg_scope()), kernels_only():
    show(overfeat.overfeat(images(231)))

# --- inception-v1
with kernels_only():
    show(inception.inception_v1(images(224), 10))

# --- inception-v2
with kernels_only():
    show(inception_v2.inception_v2(images(160), 10))

# --- inception-v3
with kernels_only():
    show(inception.inception_v3(images(inception.inception_v3.default_image_size), 10))

# --- inception-bases
with slim.arg_scope(inception.inception_v1_arg_scope(use_batch_norm=False)):
    inception.inception_v1_base(images(64), "Conv2d_2b_1x1")
with slim.arg_scope(inception.inception_v2_arg_scope()):
    inception.inception_v2_base(images(64), "Conv2d_2c_3x3", 8, 0.1)
with slim.arg_scope(inception.inception_v3_arg_scope()):
    show(inception.inception_v3_base(images(64), "MaxPool_3a_3x3", depth_multiplier=0.3))

# --- inception-options
summarize("v1", inception.inception_v1, inception.inception_v1_arg_scope(), 256, spatial_squeeze=0)
summarize("v2", inception.inception_v2, inception.inception_v2_arg_scope(0.0), 224)
summarize("v3", inception.inception_v3, inception.inception_v3_arg_scope(), 299)
summarize("plain", inception_v3.inception_v3, {}, 299, create_aux_logits=False)

# --- inception-small-input
with tf.Graph().as_default():
    inception.inception_v3(images(150), depth_multiplier=0.5)
    auxiliary = tf.global_variables("InceptionV3/AuxLogits")
for variable in auxiliary:
    tf.get_variable(variable.op.name, variable.shape)
