"""ACGAN (Odena et al., 2017): the discriminator says whether a row is real, and also names its class."""

from molehunt.learn.augment.gan import GAN, Figures, bce
from molehunt.learn.loop import Tensor, ops


class ACGAN(GAN):
    names_the_class = True

    def _discriminator_loss(self, real: Tensor, fake: Tensor, classes: Tensor) -> Tensor:
        on_real, on_fake = ops.split(self.discriminator_(ops.concatenate([real, fake])), 2)
        source = bce(on_real[:, 0], real=True) + bce(on_fake[:, 0], real=False)
        return source + _class_loss(on_real, classes) + _class_loss(on_fake, classes)

    def _generator_loss(self, fake: Tensor, classes: Tensor) -> tuple[Tensor, Figures]:
        verdicts = self.discriminator_(fake)
        return bce(verdicts[:, 0], real=True) + _class_loss(verdicts, classes), {}


def _class_loss(verdicts: Tensor, classes: Tensor) -> Tensor:
    return -ops.mean(ops.sum(classes * ops.log_softmax(verdicts[:, 1:]), axis=1))
