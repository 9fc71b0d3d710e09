"""A multilayer perceptron."""

import numpy as np

from molehunt.learn.detect.classifier import NeuralClassifier
from molehunt.learn.detect.layers import Chain, hidden, plain_head
from molehunt.learn.loop import keras


def mlp_branch(detector: NeuralClassifier, rng: np.random.Generator) -> keras.Layer:
    return Chain(detector.encoding_, *hidden([detector.width] * 2, detector.dropout, detector.sparsity, rng))


class MLP(NeuralClassifier):
    def _network(self, rng: np.random.Generator) -> keras.Layer:
        return Chain(mlp_branch(self, rng), *plain_head(len(self.classes_), self.dropout, rng))
