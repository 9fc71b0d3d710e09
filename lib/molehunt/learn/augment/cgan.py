"""CGAN (Mirza and Osindero, 2014): both networks are told the class."""

from molehunt.learn.augment.gan import CLASS_GAIN, GAN, Figures, bce
from molehunt.learn.loop import Tensor, ops


class CGAN(GAN):
    def _judge(self, rows: Tensor, classes: Tensor) -> Tensor:
        return self.discriminator_(ops.concatenate([rows, CLASS_GAIN * classes], axis=1))

    def _judge_both(self, real: Tensor, fake: Tensor, classes: Tensor) -> list[Tensor]:
        return ops.split(self._judge(ops.concatenate([real, fake]), ops.tile(classes, (2, 1))), 2)

    def _discriminator_loss(self, real: Tensor, fake: Tensor, classes: Tensor) -> Tensor:
        on_real, on_fake = self._judge_both(real, fake, classes)
        return bce(on_real, real=True) + bce(on_fake, real=False)

    def _generator_loss(self, fake: Tensor, classes: Tensor) -> tuple[Tensor, Figures]:
        return bce(self._judge(fake, classes), real=True), {}
