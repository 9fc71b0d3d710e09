"""CTGAN's training and sampling, on ctgan's own networks. Only worker processes import this module.

ctgan's `fit` loops over columns and rows in Python at every step. Here each step is a few whole-table operations.
"""

from typing import Any

import numpy as np
import torch
from ctgan.synthesizers.ctgan import Discriminator, Generator
from torch.nn.functional import one_hot

from molehunt.learn.augment.ctgan import PAC, Layout

NOISE = 128
HIDDEN = (256, 256)
TEMPERATURE = 0.2
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# A cold softmax is full of denormal numbers, which are very slow on a CPU.
torch.set_flush_denormal(True)


class _Forger:
    """The generator, with what it takes to turn a condition into an encoded row."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.sizes = [layout.offsets, *(modes * columns for modes, columns in layout.blocks)]
        self.condition_size = layout.classes + len(layout.category_slots)
        self.network = Generator(NOISE + self.condition_size, HIDDEN, sum(self.sizes)).to(DEVICE)
        self.slots = torch.as_tensor(layout.category_slots, device=DEVICE)
        self.columns = torch.as_tensor(layout.category_columns, device=DEVICE)

    def condition(self, labels: np.ndarray, chosen: np.ndarray) -> torch.Tensor:
        """The class is always given, beside the value that was chosen."""
        places = torch.as_tensor(np.stack([labels, chosen]), device=DEVICE)
        return one_hot(places, self.condition_size).amax(dim=0).float()

    def logits(self, condition: torch.Tensor) -> torch.Tensor:
        return self.network(torch.cat([torch.randn(len(condition), NOISE, device=DEVICE), condition], dim=1))

    def activate(self, logits: torch.Tensor) -> torch.Tensor:
        """tanh for the offsets and a Gumbel softmax for each column's modes."""
        offsets, *blocks = logits.split(self.sizes, dim=1)
        parts = [offsets.tanh()]
        for block, shape in zip(blocks, self.layout.blocks, strict=True):
            gumbel = torch.rand_like(block).clamp_(min=1e-20).log_().neg_().log_().neg_()
            parts.append(((block + gumbel) / TEMPERATURE).unflatten(1, shape).softmax(dim=1).flatten(1))
        return torch.cat(parts, dim=1)

    def disobedience(self, logits: torch.Tensor, condition: torch.Tensor) -> torch.Tensor:
        """Cross-entropy between the category asked for and the one made, averaged over the batch."""
        rows, asked = condition[:, self.layout.classes :].nonzero(as_tuple=True)
        scores = logits[rows][:, self.slots].masked_fill(self.columns != self.columns[asked, None], -torch.inf)
        return -scores.log_softmax(dim=1).gather(1, asked[:, None]).sum() / len(logits)

    @torch.no_grad()
    def start_at_marginals(self, rows: torch.Tensor, labels: np.ndarray) -> None:
        """Begin with each class's own mode frequencies; the residual layers pass the class to the last one."""
        last, offsets = self.network.seq[-1], self.layout.offsets
        for label in range(self.layout.classes):
            own = rows[labels == label, offsets:]
            share = (own.sum(dim=0) + rows[:, offsets:].mean(dim=0)) / (len(own) + 1)
            last.weight[offsets:, label - self.condition_size] = share.log()


def train(
    layout: Layout,
    encoded: np.ndarray,
    conditions: np.ndarray,
    chance: np.ndarray,
    settings: dict[str, Any],
    steps: int,
    seed: int,
) -> dict[str, np.ndarray]:
    """Returns the generator's weights. `chance` says how often to draw each entry of `conditions`."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    rows = torch.as_tensor(encoded, device=DEVICE)
    forger = _Forger(layout)
    if settings["start_at_marginals"]:
        forger.start_at_marginals(rows, conditions[:, 0])
    critic = Discriminator(rows.shape[1] + forger.condition_size, HIDDEN, pac=PAC).to(DEVICE)
    cumulative = chance.cumsum()

    def optimiser(network: torch.nn.Module, role: str) -> torch.optim.Adam:
        rate, decay = settings[f"{role}_lr"], settings[f"{role}_decay"]
        return torch.optim.Adam(network.parameters(), rate, (0.5, 0.9), weight_decay=decay, fused=True)

    def descend(adam: torch.optim.Adam, loss: torch.Tensor) -> None:
        adam.zero_grad()
        loss.backward(inputs=adam.param_groups[0]["params"])
        adam.step()

    def draw() -> tuple[torch.Tensor, torch.Tensor]:
        entry = cumulative.searchsorted(rng.random(settings["batch_size"]) * cumulative[-1])
        row, column = np.unravel_index(entry, chance.shape)
        condition = forger.condition(conditions[row, 0], conditions[row, column])
        return torch.cat([rows[row], condition], dim=1), condition

    forger_adam, critic_adam = optimiser(forger.network, "generator"), optimiser(critic, "discriminator")
    for _ in range(steps):
        for turns_left in reversed(range(settings["discriminator_steps"])):
            real, condition = draw()
            # The critic's last batch serves the generator too, which saves a pass.
            with torch.set_grad_enabled(turns_left == 0):
                logits = forger.logits(condition)
                fake = torch.cat([forger.activate(logits), condition], dim=1)
            penalty = critic.calc_gradient_penalty(real.requires_grad_(), fake.detach(), DEVICE, PAC)
            on_real, on_fake = critic(torch.cat([real, fake]).detach()).chunk(2)
            descend(critic_adam, on_fake.mean() - on_real.mean() + penalty)
        descend(forger_adam, forger.disobedience(logits, condition) - critic(fake).mean())
    return {name: tensor.cpu().numpy() for name, tensor in forger.network.state_dict().items()}


@torch.no_grad()
def generate(
    layout: Layout, weights: dict[str, np.ndarray], labels: np.ndarray, chosen: np.ndarray, seed: int
) -> np.ndarray:
    forger = _Forger(layout)
    forger.network.load_state_dict({name: torch.as_tensor(array) for name, array in weights.items()})
    # In training mode, batch normalisation would subtract away the class that the whole batch shares.
    forger.network.eval()
    torch.manual_seed(seed)
    return forger.activate(forger.logits(forger.condition(labels, chosen))).cpu().numpy()
