"""Prints a benchmark's result."""

from typing import Any

from benchmarks.harness import OURS


def show(name: str, result: dict[str, Any]) -> None:
    allocated = result.get("allocated_mb", {})
    peaks, unit = result.get("peak_mb", {}), result.get("unit", "events/s")
    memory = f"{'peak MB':>10}" * bool(peaks), "allocated MB" * bool(allocated)
    print(f"\n{name:28}{unit:>12}{'ratio':>8}", *memory)
    for contender, rate in {OURS: result["ours"], **result["peers"]}.items():
        peak = f"{peaks[contender]:10.1f}" if peaks else ""
        total = f"{allocated[contender]:12.1f}" if allocated else ""
        print(f"  {contender:26}{rate:12,.0f}{result['ours'] / rate:8.1f}", peak, total)
    if "ours_bfloat16" in result:
        print(f"  {OURS + ', bfloat16':26}{result['ours_bfloat16']:12,.0f}")
    if "share_of_peak" in result:
        gflops = result["matrix_peak_gflops"]
        print(f"  {result['share_of_peak']:.0%} of the matrix-multiply peak, {gflops:.0f} GFLOP/s")
    if "tenfold" in result:
        (t1, t10), (m1, m10) = result["tenfold"]["seconds"], result["tenfold"]["peak_mb"]
        print(
            f"  ten times the events: {t1:.3f} to {t10:.3f} s, {m1:.0f} to {m10:.0f} MB", flush=True
        )
