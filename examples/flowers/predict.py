import keras
import model
import numpy as np

classifier = keras.models.load_model("flowers.keras")
scores = classifier.predict(np.random.rand(1, 64, 64, 3))
print(model.SPECIES[scores.argmax()])
