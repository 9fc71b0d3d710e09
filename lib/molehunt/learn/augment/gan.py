"""What the Keras GANs share: the networks of the SPCAGAN paper, batching, and the training loop."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from scipy.stats import qmc

from molehunt.learn.augment.base import Augmenter, draw_seed
from molehunt.learn.loop import Minimize, Tensor, compile_loop, keras, ops

HIDDEN = (32, 64, 64, 128, 512, 1024)
NOISE = 32
STEPS_PER_RECORD = 25


def _network(inputs: int, hidden: tuple[int, ...], outputs: int, rng: np.random.Generator) -> keras.Model:
    def dense(units: int, activation: str | None, gain: float) -> keras.Layer:
        start = keras.initializers.VarianceScaling(gain, seed=draw_seed(rng))
        return keras.layers.Dense(units, activation, kernel_initializer=start)

    layers = []
    for units in hidden:
        layers += [dense(units, None, 2), *([BN()] if BN and hidden[0] == 32 else []), keras.layers.LeakyReLU(0.2)]
    return keras.Sequential([keras.Input((inputs,)), *layers, dense(outputs, None, 0.1)])


def bce(logits: Tensor, real: bool) -> Tensor:
    """Binary cross-entropy, when every row should be called real, or every row fake."""
    return ops.mean(ops.softplus(-logits if real else logits))


class GAN(Augmenter):
    """A generator conditioned on the class. A method gives its two losses, on rows encoded by `scale_`.

    `history_` has a record for every 25 steps: the step, and the mean of each figure since the last record.
    """

    # The discriminator either is told each row's class, or has a second head that must name it.
    names_the_class: ClassVar[bool] = False
    discriminator_steps: int = 1

    def __init__(
        self,
        steps: int = 600,
        batch_size: int = 64,
        generator_lr: float = 1e-3,
        discriminator_lr: float = 2e-4,
        random_state: int | None = 0,
    ) -> None:
        self.steps = steps
        self.batch_size = batch_size
        self.generator_lr = generator_lr
        self.discriminator_lr = discriminator_lr
        self.random_state = random_state

    @abstractmethod
    def _discriminator_loss(self, real: Tensor, fake: Tensor, classes: Tensor) -> Tensor: ...

    @abstractmethod
    def _generator_loss(self, fake: Tensor, classes: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss, and any other figures to record."""

    def _build(self, rng: np.random.Generator) -> list[keras.Variable]:
        """Makes the networks, and returns every variable that the losses touch."""
        width, classes = self.encoded_.shape[1], len(self.learned_)
        told, named = (0, classes) if self.names_the_class else (classes, 0)
        self.generator_ = _network(NOISE + classes, HIDDEN, width, rng)
        self.discriminator_ = _network(width + told, HIDDEN[::-1], 1 + named, rng)
        self.seeds_ = keras.random.SeedGenerator(draw_seed(rng))
        return [*self.generator_.variables, *self.discriminator_.variables, self.seeds_.state]

    def _prepare(self) -> None:
        self.encoded_ = self.scale_.encode(self.rows_).astype("float32")
        # Classes are drawn by the root of their size, so that a rare one is in nearly every batch.
        self.class_sizes_ = np.bincount(self.labels_)
        self.class_chances_ = np.sqrt(self.class_sizes_) / np.sqrt(self.class_sizes_).sum()

    def _train(self, rng: np.random.Generator) -> None:
        self._require_positive("steps", "batch_size", "discriminator_steps", "generator_lr", "discriminator_lr")
        self.history_: list[dict[str, float]] = []
        records = -(-self.steps // STEPS_PER_RECORD)
        steps_per_record = -(-self.steps // records)
        state = self._build(rng)

        def adam(network: keras.Model, rate: float, updates: int) -> keras.Optimizer:
            optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, updates), 0.5, 0.99)
            optimizer.build(network.trainable_variables)
            state.extend(optimizer.variables)
            return optimizer

        generator_adam = adam(self.generator_, self.generator_lr, self.steps)
        discriminator_adam = adam(self.discriminator_, self.discriminator_lr, self.steps * self.discriminator_steps)

        def step(minimize: Minimize, rows: Tensor, classes: Tensor, log_chances: Tensor) -> dict[str, Tensor]:
            def draw() -> tuple[Tensor, Tensor]:
                chosen = keras.random.categorical(log_chances, self.batch_size, seed=self.seeds_)[0]
                return ops.take(rows, chosen, axis=0), ops.take(classes, chosen, axis=0)

            def teach_discriminator(real: Tensor, fake: Tensor, asked: Tensor) -> Tensor:
                weights = self.discriminator_.trainable_variables
                return minimize(discriminator_adam, weights, lambda: self._discriminator_loss(real, fake, asked))

            for _ in range(self.discriminator_steps - 1):
                real, asked = draw()
                teach_discriminator(real, self._forge(asked), asked)
            real, asked = draw()

            def generator_loss() -> tuple[Tensor, tuple[Tensor, dict[str, Tensor]]]:
                fake = self._forge(asked)
                loss, figures = self._generator_loss(fake, asked)
                return loss, (fake, figures)

            # The generator goes first and hands its batch to the discriminator, which saves a pass.
            loss, (fake, figures) = minimize(generator_adam, self.generator_.trainable_variables, generator_loss)
            return {"generator_loss": loss, "discriminator_loss": teach_discriminator(real, fake, asked), **figures}

        run = compile_loop(step, state, steps_per_record)
        classes = np.eye(len(self.learned_), dtype="float32")[self.labels_]
        log_chances = np.log(self.class_chances_ / self.class_sizes_, dtype="float32")[None, self.labels_]
        for record in range(1, records + 1):
            figures = run(self.encoded_, classes, log_chances)
            self._require_finite(np.array(list(figures.values())))
            self.history_.append({"step": record * steps_per_record, **figures})

    def _forge(self, classes: Tensor) -> Tensor:
        """Rows as `sample` would finish them, or the discriminator would need only to spot a fractional count."""
        noise = keras.random.normal((self.batch_size, NOISE), seed=self.seeds_)
        free = self.generator_(ops.concatenate([noise, classes], axis=1), training=True)
        bounded = ops.clip(free, self.encoded_.min(axis=0), self.encoded_.max(axis=0))
        scale = self.scale_
        numbers, categories = bounded[:, : len(scale.mean)], bounded[:, len(scale.mean) :]
        raw = self._raw(numbers)
        raw = ops.where(self.columns_.whole[scale.numeric], ops.round(raw), raw)
        numbers = (ops.arcsinh((raw - _f32(scale.origin)) / _f32(scale.unit)) - _f32(scale.mean)) / _f32(scale.spread)
        # Clipping and rounding have no useful gradient, so it passes by them: in full within the bounds.
        passing = bounded + LEAK * (free - bounded)
        return passing + ops.stop_gradient(ops.concatenate([numbers, categories], axis=1) - passing)

    def _raw(self, numbers: Tensor) -> Tensor:
        scale = self.scale_
        return ops.sinh(numbers * _f32(scale.spread) + _f32(scale.mean)) * _f32(scale.unit) + _f32(scale.origin)

    def _draw(self, label: int, n: int, rng: np.random.Generator) -> np.ndarray:
        inputs = np.hstack([qmc.MultivariateNormalQMC(np.zeros(NOISE), rng=rng).random(1 << (n - 1).bit_length())[:n], np.eye(len(self.learned_))[np.full(n, label)]])
        return self.scale_.decode(self._require_finite(ops.convert_to_numpy(self.generator_(_f32(inputs)))))


LEAK = 0.1
BN = lambda: keras.layers.BatchNormalization(momentum=0.9)


def _f32(values: np.ndarray) -> np.ndarray:
    return values.astype("float32")
