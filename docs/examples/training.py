"""Logs gradient norms and activation histograms while a model trains. No step waits for the GPU."""

from collections.abc import Callable

import torch

import gpuprim

BATCH = 4096


class Monitor:
    def __init__(self, model: torch.nn.Module):
        self.parameters = list(model.parameters())
        self.norms: list[torch.Tensor] = []
        self.plans = {
            name: self.watch(layer)
            for name, layer in model.named_modules()
            if isinstance(layer, torch.nn.GELU)
        }

    def watch(self, layer: torch.nn.Module) -> gpuprim.Plan:
        plan = gpuprim.Plan("[histogram]", bins=64, range=(-4, 4))
        layer.register_forward_hook(lambda _, __, output: plan.update(output))
        return plan

    def log_gradients(self) -> None:
        gradients = [each.grad for each in self.parameters]
        self.norms.append(gpuprim.stats(gradients, "norm", each=True).norm)

    def report(self) -> tuple[torch.Tensor, dict[str, gpuprim.Statistics]]:
        """A row of norms for each step, and a histogram of all steps for each layer."""
        return torch.stack(self.norms), {
            name: plan.result() for name, plan in self.plans.items()
        }


def make_model(width: int, device: str) -> torch.nn.Module:
    pairs = [(torch.nn.Linear(width, width), torch.nn.GELU()) for _ in range(4)]
    layers = [layer for pair in pairs for layer in pair]
    return torch.nn.Sequential(*layers, torch.nn.Linear(width, 1)).to(device)


def train(model: torch.nn.Module, steps: int, log: Callable[[], object]) -> None:
    weight = next(model.parameters())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(steps):
        x = torch.randn(BATCH, weight.shape[1], device=weight.device)
        optimizer.zero_grad()
        (model(x) - x[:, :1].sin()).square().mean().backward()
        log()
        optimizer.step()


if __name__ == "__main__":
    model = make_model(1024, "cuda" if torch.cuda.is_available() else "cpu")
    monitor = Monitor(model)
    train(model, 20, monitor.log_gradients)
    norms, histograms = monitor.report()
    print(
        f"gradient norms of the last step: {norms[-1].tolist()}",
        histograms["1"],
        sep="\n",
    )
