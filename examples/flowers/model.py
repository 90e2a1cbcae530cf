import keras

SPECIES = ["daisy", "dandelion", "rose", "sunflower", "tulip"]


class ConvBlock(keras.layers.Layer):
    def __init__(self, filters, **kwargs):
        super().__init__(**kwargs)
        self.conv = keras.layers.Conv2D(filters, 3, activation="relu")
        self.pool = keras.layers.MaxPooling2D()

    def build(self, input_shape):
        self.conv.build(input_shape)

    def call(self, images):
        return self.pool(self.conv(images))


def classifier():
    images = keras.Input((64, 64, 3))
    features = ConvBlock(16, name="block")(images)
    features = keras.layers.GlobalAveragePooling2D()(features)
    species = keras.layers.Dense(len(SPECIES), activation="softmax", name="species")(features)
    return keras.Model(images, species)
