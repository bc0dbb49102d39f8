"""Times cuBLAS and a device-to-device copy through PyTorch, at the sizes of gles_bench."""

import statistics
import sys
import time
from collections.abc import Callable

import torch


def median_seconds(work: Callable[[], object], runs: int) -> float:
    def one_round() -> float:
        start = time.perf_counter()
        for _ in range(runs):
            work()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / runs

    one_round()
    return statistics.median(one_round() for _ in range(7))


def noise(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device="cuda") * 2 - 1


def report_product(m: int, n: int, k: int, runs: int) -> None:
    a, b, product = noise(m, k), noise(k, n), noise(m, n)
    seconds = median_seconds(lambda: torch.matmul(a, b, out=product), runs)
    rate = 2 * m * n * k / seconds / 1e9
    print(f"cuBLAS F32 {m}x{n}x{k}: {seconds * 1e3:.4f} ms, {rate:.0f} GFLOP/s")


def main() -> None:
    if not torch.cuda.is_available():
        return print("PyTorch finds no CUDA device")
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 4096
    torch.backends.cuda.matmul.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, TF32 off")
    source, copy = noise(4 * side * side), noise(4 * side * side)
    seconds = median_seconds(lambda: copy.copy_(source), 100)
    print(f"copy: {seconds * 1e3:.4f} ms, {2 * source.nbytes / seconds / 1e9:.0f} GB/s")
    report_product(side, side, side, 10)
    report_product(side // 4, side // 4, side // 4, 200)
    report_product(side - 1, side - 1, side - 1, 10)
    report_product(1, 2 * side, 2 * side, 200)
    report_product(1, side, side, 200)


if __name__ == "__main__":
    main()
