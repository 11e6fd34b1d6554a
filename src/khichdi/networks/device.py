"""Where networks run, and at what precision."""

import torch


def best_device() -> torch.device:
    # cuDNN's attention compiles a kernel for each new sentence length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native here; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def has_int8(device: torch.device) -> bool:
    """Whether 8-bit products are native here; without VNNI, their sums overflow."""
    return device.type == "cpu" and bool(torch.cpu._is_vnni_supported())


def autocast(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device))


def frozen_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_bfloat16(device) else torch.float32
