import numpy as np
from model import classifier

model = classifier()
model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")
model.fit(np.random.rand(10, 64, 64, 3), np.arange(10) % 5)
model.save("flowers.keras")
