"""CTGAN's training and sampling, on ctgan's own networks. Only worker processes import this module.

ctgan's `fit` loops over columns and rows in Python at every step; this works on whole tables.
"""

from typing import Any

import numpy as np
import torch
from ctgan.synthesizers.ctgan import Discriminator, Generator
from torch.nn.functional import one_hot

from molehunt.learn.augment.ctgan import PAC, WARM_UP_BATCH, Data, Layout, Weights
from molehunt.learn.augment.modes import REACH

NOISE = 128
HIDDEN = (256, 256)
TEMPERATURE = 0.2
# At 1, the generator is slow to notice its condition among the noise.
CONDITION_GAIN = 6
WARM_UP_RATE = 5e-3
# How closely a row's noise follows its scores. The blur keeps rows from being memorised.
WARM_UP_SHARPNESS = 0.95
SCATTER_ROWS = 2000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Where the CPU has instructions for it, bfloat16 multiplies matrices about three times as fast.
BFLOAT16 = DEVICE == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

# A cold softmax is full of denormal numbers, which are very slow on a CPU.
torch.set_flush_denormal(True)


def _run(network: torch.nn.Module, inputs: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", enabled=BFLOAT16):
        return network(inputs).float()


class _Forger:
    """The generator, with what it takes to turn a condition into an encoded row."""

    def __init__(self, layout: Layout, weights: Weights | None = None) -> None:
        self.layout = layout
        self.sizes = [layout.offsets, *(modes * columns for modes, columns in layout.blocks)]
        self.condition_size = layout.classes + len(layout.category_slots)
        self.network = Generator(NOISE + self.condition_size, HIDDEN, sum(self.sizes)).to(DEVICE)
        self.network.register_buffer("scatter", torch.zeros(layout.offsets, device=DEVICE))
        if weights:
            self.network.load_state_dict({name: torch.as_tensor(array) for name, array in weights.items()})
            # Otherwise batch normalisation would follow each batch's mix of classes, undoing its lessons.
            self.network.eval()
        self.slots = torch.as_tensor(layout.category_slots, device=DEVICE)
        self.columns = torch.as_tensor(layout.category_columns, device=DEVICE)

    def condition(self, labels: np.ndarray, chosen: np.ndarray) -> torch.Tensor:
        """The class is always given, beside the value that was chosen."""
        places = torch.as_tensor(np.stack([labels, chosen]), device=DEVICE)
        return one_hot(places, self.condition_size).amax(dim=0).float()

    def logits(self, condition: torch.Tensor, noise: torch.Tensor | None = None) -> torch.Tensor:
        noise = torch.randn(len(condition), NOISE, device=DEVICE) if noise is None else noise
        return _run(self.network, torch.cat([noise, CONDITION_GAIN * condition], dim=1))

    def activate(self, logits: torch.Tensor) -> torch.Tensor:
        """tanh for the offsets and a Gumbel softmax for each column's modes."""
        offsets, *blocks = logits.split(self.sizes, dim=1)
        parts = [offsets.tanh() + self.network.scatter * torch.randn_like(offsets)]
        for block, shape in zip(blocks, self.layout.blocks, strict=True):
            gumbel = torch.rand_like(block).clamp_(min=1e-20).log_().neg_().log_().neg_()
            parts.append(((block + gumbel) / TEMPERATURE).unflatten(1, shape).softmax(dim=1).flatten(1))
        return torch.cat(parts, dim=1)

    def disobedience(self, logits: torch.Tensor, condition: torch.Tensor) -> torch.Tensor:
        """Cross-entropy between the category asked for and the one made, averaged over the batch."""
        rows, asked = condition[:, self.layout.classes :].nonzero(as_tuple=True)
        scores = logits[rows][:, self.slots].masked_fill(
            self.columns != self.columns[asked, None], -torch.inf
        )
        return -scores.log_softmax(dim=1).gather(1, asked[:, None]).sum() / len(logits)

    def surprise(self, logits: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """The negative log-likelihood of `rows`, averaged over the batch."""
        offsets, *blocks = logits.split(self.sizes, dim=1)
        true_offsets, true_modes = rows[:, : self.layout.offsets], rows[:, self.layout.offsets :]
        log_chances = [
            block.unflatten(1, shape).log_softmax(dim=1).flatten(1)
            for block, shape in zip(blocks, self.layout.blocks, strict=True)
        ]
        misses = (REACH * (offsets.tanh() - true_offsets)).square().sum() / 2
        return (misses - (true_modes * torch.cat(log_chances, dim=1)).sum()) / len(rows)

    def keep_scatter(self, logits: torch.Tensor, rows: torch.Tensor) -> None:
        """What the warm-up can't predict of an offset becomes noise, or values would pile up mid-mode."""
        misses = (logits.tanh() - rows)[:, : self.layout.offsets]
        self.network.scatter = misses.square().mean(dim=0).sqrt()

    @torch.no_grad()
    def start_at_frequencies(self, rows: torch.Tensor, labels: np.ndarray) -> None:
        """Begin with each class's mode frequencies. The residual layers pass the class to the last one."""
        last, modes = self.network.seq[-1], slice(self.layout.offsets, None)
        for label in range(self.layout.classes):
            own = rows[labels == label, modes]
            shares = (own.sum(dim=0) + rows[:, modes].mean(dim=0)) / (len(own) + 1)
            last.weight[modes, label - self.condition_size] = shares.log() / CONDITION_GAIN

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}


class _Sampler:
    """Draws real rows, each with a condition that it meets."""

    def __init__(self, data: Data, forger: _Forger, log_frequency: bool, seed: int) -> None:
        self.rows, self.conditions = torch.as_tensor(data.encoded, device=DEVICE), data.conditions
        self.forger, self.rng = forger, np.random.default_rng(seed)
        # Training by sampling: a discrete column, then one of its values, then a row that has that value.
        frequency = np.bincount(data.conditions.ravel())[data.conditions]
        chance = (np.log1p(frequency) if log_frequency else frequency) / frequency
        self.cumulative = (chance / chance.sum(axis=0)).cumsum()

    def draw(self, n: int) -> tuple[tuple[np.ndarray, np.ndarray], torch.Tensor]:
        """Places in the table of conditions, and the conditions there."""
        entry = self.cumulative.searchsorted(self.rng.random(n) * self.cumulative[-1])
        row, column = np.unravel_index(entry, self.conditions.shape)
        return (row, column), self.forger.condition(self.conditions[row, 0], self.conditions[row, column])


def _descend(adam: torch.optim.Adam, loss: torch.Tensor) -> None:
    adam.zero_grad()
    loss.backward(inputs=adam.param_groups[0]["params"])
    adam.step()


def warm_up(data: Data, scores: list[np.ndarray], steps: int, seed: int) -> Weights:
    """Teaches the generator, with no critic, to rebuild each row from a blur of its principal scores.

    `scores` has a table for each column of the conditions.
    """
    torch.manual_seed(seed)
    forger = _Forger(data.layout)
    sampler = _Sampler(data, forger, True, seed)
    codes = torch.randn(*data.conditions.shape, max(part.shape[1] for part in scores), device=DEVICE)
    for column, part in enumerate(scores):
        codes[:, column, : part.shape[1]] = torch.as_tensor(part)

    def rebuild(n: int) -> tuple[torch.Tensor, torch.Tensor]:
        (row, column), condition = sampler.draw(n)
        noise = torch.randn(n, NOISE, device=DEVICE)
        noise[:, : codes.shape[2]].mul_((1 - WARM_UP_SHARPNESS**2) ** 0.5).add_(
            WARM_UP_SHARPNESS * codes[row, column]
        )
        return forger.logits(condition, noise), sampler.rows[row]

    forger.start_at_frequencies(sampler.rows, data.conditions[:, 0])
    adam = torch.optim.Adam(forger.network.parameters(), WARM_UP_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)
    for _ in range(steps):
        _descend(adam, forger.surprise(*rebuild(WARM_UP_BATCH)))
        schedule.step()
    with torch.no_grad():
        forger.keep_scatter(*rebuild(SCATTER_ROWS))
    return forger.weights()


def train(data: Data, start: Weights | None, settings: dict[str, Any], steps: int, seed: int) -> Weights:
    """Adversarial training, from the generator's weights in `start` if there are any."""
    torch.manual_seed(seed)
    forger = _Forger(data.layout, start)
    sampler = _Sampler(data, forger, settings["log_frequency"], seed)
    critic = Discriminator(data.encoded.shape[1] + forger.condition_size, HIDDEN, pac=PAC).to(DEVICE)

    def optimiser(network: torch.nn.Module, role: str) -> torch.optim.Adam:
        rate, decay = settings[f"{role}_lr"], settings[f"{role}_decay"]
        return torch.optim.Adam(network.parameters(), rate, (0.5, 0.9), weight_decay=decay, fused=True)

    forger_adam, critic_adam = optimiser(forger.network, "generator"), optimiser(critic, "discriminator")
    for _ in range(steps):
        for turns_left in reversed(range(settings["discriminator_steps"])):
            (row, _), condition = sampler.draw(settings["batch_size"])
            real = torch.cat([sampler.rows[row], condition], dim=1)
            # The critic's last batch serves the generator too, which saves a pass.
            with torch.set_grad_enabled(turns_left == 0):
                logits = forger.logits(condition)
                fake = torch.cat([forger.activate(logits), condition], dim=1)
            on_real, on_fake = _run(critic, torch.cat([real, fake.detach()])).chunk(2)
            with torch.autocast("cpu", enabled=BFLOAT16):
                penalty = critic.calc_gradient_penalty(real.requires_grad_(), fake.detach(), DEVICE, PAC)
            _descend(critic_adam, on_fake.mean() - on_real.mean() + penalty)
        _descend(forger_adam, forger.disobedience(logits, condition) - _run(critic, fake).mean())
    return forger.weights()


@torch.no_grad()
def generate(
    layout: Layout, weights: Weights, labels: np.ndarray, chosen: np.ndarray, seed: int
) -> np.ndarray:
    forger = _Forger(layout, weights)
    torch.manual_seed(seed)
    return forger.activate(forger.logits(forger.condition(labels, chosen))).cpu().numpy()
