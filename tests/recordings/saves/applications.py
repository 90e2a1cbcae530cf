import tensorflow as tf
from tensorflow.keras import applications, layers


def backbone(**arguments):
    return applications.VGG16(weights=None, include_top=False, **arguments)


def save(model):
    tf.train.Checkpoint(model=model).write("objects")
    model.save_weights("model.weights.h5")
    model.save("model.h5")


# --- nested in a Sequential
base = backbone(input_shape=(32, 64, 1))
for layer in base.layers[:5]:
    layer.trainable = False
save(tf.keras.Sequential([base, layers.Flatten(), layers.Dense(3)]))
# --- cut at a layer
base = applications.ResNet50(weights=None, input_shape=(40, 40, 3), classes=2)
features = layers.Flatten()(base.get_layer("conv2_block1_out").output)
save(tf.keras.Model(base.input, layers.Dense(2)(features)))
# --- automatic names run on
layers.Conv2D(1, 1)
base = applications.InceptionV3(weights=None, include_top=False)
save(tf.keras.Model(base.input, layers.Conv2D(2, 1)(base.layers[6].output)))
# --- after preprocessing
image = tf.keras.Input((32, 32, 3))
x = applications.vgg16.preprocess_input(image)
x = applications.densenet.preprocess_input(x)
x = applications.mobilenet.preprocess_input(x)
x = applications.efficientnet.preprocess_input(x)
base = backbone(input_tensor=x)
save(tf.keras.Model(image, base.get_layer("block1_conv2").output))
# --- layers of its own
base = applications.ConvNeXtTiny(weights=None, include_top=False)
save(tf.keras.Model(base.input, base.get_layer("convnext_tiny_stage_0_block_1_gelu").output))
# --- normalization inside
base = applications.EfficientNetB0(weights=None, include_top=False)
save(tf.keras.Model(base.input, base.get_layer("block1a_se_excite").output))
