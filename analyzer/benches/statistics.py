"""The pandas side of statistics.rs. Prints seconds for calls alone, seconds for all groups, and the medians' sum."""
import json
import statistics
import sys
import time

import numpy as np
import pandas as pd

columns = ["site", "pipeline", "path", "lap", "frame", "ns"]
samples = pd.DataFrame(np.fromfile(sys.argv[1], dtype="<i8").reshape(-1, len(columns)), columns=columns).copy()


def describe(groups):
    groups.agg(["count", "sum", "mean", "min", "max"])
    return groups.quantile([0.25, 0.5, 0.75, 0.95, 0.99])


by_call, everything = [], []
for _ in range(3):
    start = time.perf_counter()
    calls = describe(samples.groupby("site").ns)
    by_call.append(time.perf_counter() - start)
    samples.groupby(["site", "lap"]).ns.mean().groupby("site").sem()
    describe(samples.groupby("pipeline").ns)
    describe(samples.groupby(["path", "lap", "frame"]).ns.sum().groupby("path"))
    everything.append(time.perf_counter() - start)
medians = int(np.floor(calls.xs(0.5, level=1) + 0.5).sum())
print(json.dumps([statistics.median(by_call), statistics.median(everything), medians]))
