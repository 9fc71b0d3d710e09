"""A one-dimensional convolutional network that slides along the features, in their given order."""

import numpy as np

from molehunt.learn.detect.classifier import NeuralClassifier
from molehunt.learn.detect.layers import Chain, dense, initializer, plain_head
from molehunt.learn.loop import keras, ops

FILTERS = 8


def cnn_branch(detector: NeuralClassifier, rng: np.random.Generator) -> keras.Layer:
    return Chain(
        detector.encoding_.scaled,
        lambda x: ops.expand_dims(x, -1),
        keras.layers.Conv1D(FILTERS, 5, 2, "same", activation="relu", kernel_initializer=initializer(rng)),
        keras.layers.Flatten(),
        dense(max(detector.width // 3, 1), rng, "relu", detector.sparsity),
    )


class CNN(NeuralClassifier):
    def _network(self, rng: np.random.Generator) -> keras.Layer:
        return Chain(cnn_branch(self, rng), *plain_head(len(self.classes_), self.dropout, rng))
