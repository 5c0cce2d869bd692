"""The networks that torch_peers.py times: timm's, and detectors with YOLOv8's layers.

PyTorch's default weights would hide most layers from a check of the outputs: a ResNet's branches
start at zero, ConvNeXt's at a millionth, and a detector's values fade until only its last biases
are left. The weights here are seeded, and then scaled so that every layer's output keeps its size.
"""

import timm
import torch
from torch import nn
from torch.nn import functional

DETECTOR_WIDTHS = {"yolo-n": 16, "yolo-s": 32}
NORMS = (nn.BatchNorm2d, nn.LayerNorm, nn.GroupNorm)
SPREAD = 0.1  # of the weights and biases before they are scaled
# The share of each channel's mean that a batch norm removes. With none, the picture fades from
# layer to layer; with all, rounding errors grow.
CENTERING = 0.25


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.SiLU())


class C2f(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.shortcut = shortcut
        self.split = conv(inputs, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )
        self.join = conv((2 + depth) * half, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = list(self.split(x).chunk(2, 1))
        for block in self.blocks:
            y = block(parts[-1])
            parts.append(parts[-1] + y if self.shortcut else y)
        return self.join(torch.cat(parts, 1))


class Sppf(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = conv(channels, channels // 2)
        self.join = conv(2 * channels, channels)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = [self.narrow(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.join(torch.cat(parts, 1))


def stage(channels: int, depth: int) -> nn.Module:
    return nn.Sequential(conv(channels // 2, channels, 3, 2), C2f(channels, channels, depth, True))


def head(inputs: int, width: int, outputs: int) -> nn.Module:
    layers = [conv(inputs, width, 3), conv(width, width, 3), nn.Conv2d(width, outputs, 1)]
    return nn.Sequential(*layers)


class Detector(nn.Module):
    """Ends with the table of box distributions and class logits, before any decoding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        c3, c4, c5 = 4 * width, 8 * width, 16 * width
        self.to_p3 = nn.Sequential(conv(3, width, 3, 2), stage(2 * width, 1), stage(c3, 2))
        self.to_p4 = stage(c4, 2)
        self.to_p5 = nn.Sequential(stage(c5, 1), Sppf(c5))
        self.up4, self.up3 = C2f(c5 + c4, c4), C2f(c4 + c3, c3)
        self.from3, self.down4 = conv(c3, c3, 3, 2), C2f(c3 + c4, c4)
        self.from4, self.down5 = conv(c4, c4, 3, 2), C2f(c4 + c5, c5)
        self.boxes = nn.ModuleList(head(c, 64, 64) for c in (c3, c4, c5))
        self.classes = nn.ModuleList(head(c, max(c3, 80), 80) for c in (c3, c4, c5))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        p3 = self.to_p3(x)
        p4 = self.to_p4(p3)
        p5 = self.to_p5(p4)
        p4 = self.up4(torch.cat([functional.interpolate(p5, scale_factor=2.0), p4], 1))
        p3 = self.up3(torch.cat([functional.interpolate(p4, scale_factor=2.0), p3], 1))
        p4 = self.down4(torch.cat([self.from3(p3), p4], 1))
        p5 = self.down5(torch.cat([self.from4(p4), p5], 1))
        levels = zip(self.boxes, self.classes, (p3, p4, p5), strict=True)
        return torch.cat([torch.cat([b(p), c(p)], 1).flatten(2) for b, c, p in levels], 2)


def pictures(name: str, count: int, seed: int = 1) -> torch.Tensor:
    """Patches of colour under noise, so that the pictures differ even after a global average."""
    side = 640 if name in DETECTOR_WIDTHS else 224
    random = torch.Generator().manual_seed(seed)
    patches = functional.interpolate(torch.randn(count, 3, 4, 4, generator=random), side)
    return patches + torch.randn(count, 3, side, side, generator=random) / 2


def draw_weights(network: nn.Module) -> None:
    for module in network.modules():
        for name, values in module.named_parameters(recurse=False):
            is_scale = name == "gamma" or (name == "weight" and isinstance(module, NORMS))
            if is_scale:
                values.uniform_(0.5, 1)
            else:
                values.normal_(0, SPREAD)


def scale_layer(layer: nn.Module, _inputs: object, output: torch.Tensor) -> torch.Tensor:
    """A forward hook that changes the layer so that its output has a root mean square of 1."""
    size = output.square().mean().sqrt()
    for values in layer.parameters(recurse=False):
        values /= size
    return output / size


def fit_batch_norm(norm: nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
    """A hook that runs before the norm."""
    norm.running_mean.copy_(inputs[0].mean((0, 2, 3)) * CENTERING)
    norm.running_var.fill_((inputs[0] - norm.running_mean.view(-1, 1, 1)).square().mean())


@torch.no_grad()
def make_network(name: str, x: torch.Tensor) -> nn.Module:
    """Its weights are scaled for the pictures `x`."""
    torch.manual_seed(1)
    width = DETECTOR_WIDTHS.get(name)
    network = (Detector(width) if width else timm.create_model(name)).eval()
    draw_weights(network)
    hooks = []
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Linear):
            hooks.append(module.register_forward_hook(scale_layer))
        elif isinstance(module, nn.BatchNorm2d):
            hooks.append(module.register_forward_pre_hook(fit_batch_norm))
    network(x)
    for hook in hooks:
        hook.remove()
    return network
