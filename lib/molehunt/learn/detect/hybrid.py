"""The hybrid BNN: deterministic MLP and CNN branches feed two Bayesian layers."""

import numpy as np

from molehunt.learn.detect.bnn import BNN
from molehunt.learn.detect.cnn import cnn_branch
from molehunt.learn.detect.layers import Branches, Chain
from molehunt.learn.detect.mlp import mlp_branch
from molehunt.learn.loop import keras

BAYESIAN_WIDTH = 32


class HybridBNN(BNN):
    def _network(self, rng: np.random.Generator) -> keras.Layer:
        branches = Branches(mlp_branch(self, rng), cnn_branch(self, rng), axis=1)
        return Chain(branches, *self._bayesian_head([BAYESIAN_WIDTH], rng))
