"""An MLP and a CNN, each trained on its own loss, with their probabilities averaged."""

import numpy as np

from molehunt.learn.detect.classifier import NeuralClassifier
from molehunt.learn.detect.cnn import cnn_branch
from molehunt.learn.detect.layers import Branches, Chain, plain_head
from molehunt.learn.detect.mlp import mlp_branch
from molehunt.learn.loop import keras


class Ensemble(NeuralClassifier):
    def _network(self, rng: np.random.Generator) -> keras.Layer:
        members = [
            Chain(branch(self, rng), *plain_head(len(self.classes_), self.dropout, rng))
            for branch in (mlp_branch, cnn_branch)
        ]
        return Branches(*members, axis=0)
