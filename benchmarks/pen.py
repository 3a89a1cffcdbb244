"""Latency of the displayed pen position, compared with a conventional loop, on a simulated display and clock."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from helpers.simulated_screen import measure_tracking

for seed in range(300, 320):
    paced, baseline = measure_tracking(100_000, seed), measure_tracking(100_000, seed, conventional=True)
    age_ratio = paced["age_s"] / baseline["age_s"]
    age = f"{1000 * paced['age_s']:.1f} against {1000 * baseline['age_s']:.1f} ms ({age_ratio:.2f})"
    presses = f"{1000 * paced['error_s']:.2f} against {1000 * baseline['error_s']:.2f} ms"
    drops = f"{paced['dropped']} against {baseline['dropped']}"
    print(f"margin {1000 * paced['margins_s'][0]:.1f} ms; age {age}; presses off by {presses}; dropped {drops}")
