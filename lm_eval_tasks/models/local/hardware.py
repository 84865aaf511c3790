"""What this machine computes fastest with."""

import ctypes
import mmap
import os
import platform

import psutil
import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_fast_bfloat16(device: str) -> bool:
    """Emulated bfloat16 works anywhere, but is many times slower than float32."""
    if device != "cpu":
        on_cuda = device.startswith("cuda") and torch.cuda.is_available()
        return on_cuda and bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def spare_bytes(device: torch.device) -> int:
    """The memory that a cache may take: half of what is free on a GPU, or else a quarter."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    return int(psutil.virtual_memory().available) // 4


def has_packed_products(dtype: torch.dtype) -> bool:
    """Whether oneDNN has fast CPU kernels for weights that are laid out in advance."""
    if not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return has_fast_bfloat16("cpu")
    return dtype == torch.float32 and bool(torch.cpu.get_capabilities().get("avx2"))


def keep_few_kernels() -> None:
    """oneDNN and PyTorch each keep 1,024 kernels of 0.5 MB, and every row count needs its own.

    They read these limits when they are first used.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "256")


def discard_pages(tensor: torch.Tensor) -> None:
    """Give back the memory of a tensor that nothing will read again.

    Freeing it is not enough: a loaded weight lies in a mapped file, which stays resident for as
    long as any other weight is in use.
    """
    _advise(tensor, "MADV_DONTNEED")


def prefer_huge_pages(tensor: torch.Tensor) -> None:
    """Spare a large, untouched tensor a page fault for every 4 kB."""
    _advise(tensor, "MADV_HUGEPAGE")


def _advise(tensor: torch.Tensor, advice: str) -> None:
    start = tensor.data_ptr() + -tensor.data_ptr() % mmap.PAGESIZE
    length = (tensor.data_ptr() + tensor.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if _has_glibc() and tensor.is_cpu and tensor.is_contiguous() and length > 0:
        libc = ctypes.CDLL(None)
        libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), getattr(mmap, advice))


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Mapping them afresh each step costs a page fault per 4 kB."""
    if _has_glibc():
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2047 << 20)
