"""Exports transformers and their kin to ONNX as users do, with either of PyTorch's exporters."""

from pathlib import Path
from typing import Any

# Name: the class in `transformers`, the weights on Hugging Face, the picture's side, the outputs.
PRETRAINED = {
    "vit": ("ViTForImageClassification", "google/vit-base-patch16-224", 224, ["logits"]),
    "dinov2": ("Dinov2Model", "facebook/dinov2-small", 224, ["last_hidden_state", "pooler_output"]),
    "detr": ("DetrForObjectDetection", "facebook/detr-resnet-50", 512, ["logits", "pred_boxes"]),
}
# The same with random weights, from the class of its configuration.
RANDOM = {
    "segformer": ("SegformerForSemanticSegmentation", "SegformerConfig", 256, ["logits"]),
    "depth-anything": (
        "DepthAnythingForDepthEstimation",
        "DepthAnythingConfig",
        266,
        ["predicted_depth"],
    ),
    "hf-swin": ("SwinForImageClassification", "SwinConfig", 224, ["logits"]),
    "rt-detr": ("RTDetrForObjectDetection", "RTDetrConfig", 320, ["logits", "pred_boxes"]),
    "d-fine": ("DFineForObjectDetection", "DFineConfig", 320, ["logits", "pred_boxes"]),
}
TORCHVISION = {"swin_t": 224, "swin_v2_t": 256, "convnext_tiny": 224, "vit_b_32": 224}
TIMM = {
    "vit_tiny_patch16_224": 224,
    "vit_small_patch16_224": 224,
    "swin_tiny_patch4_window7_224": 224,
    "mobilevit_xxs": 256,
}
NAMES = [*PRETRAINED, *RANDOM, *TORCHVISION, *TIMM]
NEWER_EXPORTER = "-dynamo"


def unsettle(model: Any, side: int) -> None:
    """Fresh models start with layers that do nothing, in which a fault would not show."""
    import torch

    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.numel() > 1 and parameter.std() == 0:
                parameter.add_(0.05 * torch.randn_like(parameter))
        norms = [layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
        for layer in norms:
            layer.train().momentum = 1.0
        model(torch.rand(2, 3, side, side))
    model.eval()


def make(name: str) -> tuple[Any, int, list[str] | None]:
    import timm
    import torchvision
    import transformers

    if name in PRETRAINED:
        kind, weights, side, outputs = PRETRAINED[name]
        return getattr(transformers, kind).from_pretrained(weights).eval(), side, outputs
    names = None
    if name in RANDOM:
        kind, configuration, side, names = RANDOM[name]
        settings = getattr(transformers, configuration)()
        # Frozen statistics would let the picture fade away in a backbone with random weights.
        settings.freeze_backbone_batch_norms = False
        model = getattr(transformers, kind)(settings)
    elif name in TIMM:
        model, side = timm.create_model(name), TIMM[name]
    else:
        model, side = torchvision.models.get_model(name), TORCHVISION[name]
    unsettle(model.eval(), side)
    return model, side, names


def export(name: str, path: Path) -> None:
    """`name` is one of NAMES, with or without NEWER_EXPORTER after it."""
    import torch

    model, side, outputs = make(name.removesuffix(NEWER_EXPORTER))

    class Picked(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, pixel_values: Any) -> Any:
            result = self.model(pixel_values)
            return tuple(result[output] for output in outputs) if outputs else result

    is_newer = name.endswith(NEWER_EXPORTER)
    torch.onnx.export(
        Picked().eval(),
        (torch.rand(1, 3, side, side),),
        path,
        input_names=["pixel_values"],
        output_names=outputs,
        opset_version=None if is_newer else 17,
        dynamo=is_newer,
    )
