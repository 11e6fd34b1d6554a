"""The one training loop: AdamW, warm-up then linear decay, checkpoints, and optional early stopping."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from khichdi.networks.device import autocast

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 120


class Effort(NamedTuple):
    steps: int
    batch: int  # tokens, or words for a speller


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    warmup: float = 0.05
    weight_decay: float = 0.01
    clip: float = 1.0
    reports: int = 10

    def factor(self, step: int) -> float:
        progress = (step + 0.5) / self.steps
        return min(progress / self.warmup, (1 - progress) / (1 - self.warmup))


def trained_weights(model: nn.Module) -> dict[str, Tensor]:
    return {name: p.detach().cpu().clone() for name, p in model.named_parameters() if p.requires_grad}


def train(
    model: nn.Module,
    loss_at: Callable[[int], Tensor],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    score: Callable[[], float] | None = None,
    mixed_precision: bool = True,
    hidden_matrices: Sequence[Tensor] = (),
    start_may_be_best: bool = False,
) -> None:
    """Minimise `loss_at(step)`, resuming from `checkpoint` if it exists, and leave the model in eval mode.

    With `score`, the model ends with the weights that scored highest at any report. Any `hidden_matrices`
    take Muon's orthogonalised steps, with which a new network learns from fewer examples.
    """
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    others = [p for p in parameters if not any(p is matrix for matrix in hidden_matrices)]
    groups = [
        {"params": [p for p in others if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in others if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]
    if hidden_matrices:
        options: dict[str, Any] = {"weight_decay": schedule.weight_decay, "adjust_lr_fn": "match_rms_adamw"}
        optimizers.append(torch.optim.Muon(hidden_matrices, **options))
    state: dict[str, Any] = {"step": 0, "best_score": -float("inf"), "best": None}
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(state.pop("weights"), strict=False)
        for optimizer, saved_state in zip(optimizers, state.pop("optimizers"), strict=True):
            optimizer.load_state_dict(saved_state)
        # A new seed, so that the batches from before the interruption are not drawn again.
        torch.manual_seed(torch.initial_seed() + state["step"])

    def consider(measure: Callable[[], float]) -> float:
        model.eval()
        with torch.no_grad():
            current = measure()
        model.train()
        if current >= state["best_score"]:
            state.update(best_score=current, best=trained_weights(model))
        return current

    first_score = None
    if score and start_may_be_best and not state["step"]:
        first_score = consider(score)
    name = checkpoint.stem if checkpoint else type(model).__name__
    started = saved = time.monotonic()
    losses = []
    model.train()
    for step in range(state["step"], schedule.steps):
        with autocast(parameters[0].device, enabled=mixed_precision):
            loss = loss_at(step)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, schedule.clip)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = schedule.rate * schedule.factor(step)
            optimizer.step()
            optimizer.zero_grad()
        losses.append(loss.detach())

        state["step"] = step + 1
        finished = state["step"] == schedule.steps
        if finished or state["step"] % max(1, schedule.steps // schedule.reports) == 0:
            report = f"loss {torch.stack(losses).mean():.3f}"
            losses.clear()
            if score:
                report += f", score {consider(score):.2f}"
            log.info(
                "%s %d/%d: %s, %.0f s", name, step + 1, schedule.steps, report, time.monotonic() - started
            )
        if checkpoint and (finished or time.monotonic() - saved > CHECKPOINT_SECONDS):
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {
                    **state,
                    "weights": trained_weights(model),
                    "optimizers": [o.state_dict() for o in optimizers],
                },
                partial,
            )
            partial.replace(checkpoint)
            saved = time.monotonic()
    if state["best_score"] == first_score:
        log.warning("training did not beat the starting weights on dev; more data or epochs may")
    if state["best"]:
        model.load_state_dict(state["best"], strict=False)
    model.eval()
