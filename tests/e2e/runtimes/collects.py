"""Makes cycles, then prints the collector's own figures. With an argument it waits first."""
import gc
import os
import sys


def figures():
    stats = gc.get_stats()
    return [s["collections"] for s in stats] + [sum(s["collected"] for s in stats)]


before = [0] * 4
if len(sys.argv) > 1:
    gc.disable()
    before = figures()
    print("ready", flush=True)
    sys.stdin.readline()
    gc.enable()
for _ in range(50_000):
    cycle = []
    cycle.append(cycle)
gc.collect()
gc.disable()
counts = [now - then for now, then in zip(figures(), before)]
print("totals gen0=%d gen1=%d gen2=%d freed=%d" % tuple(counts), flush=True)
os._exit(0)  # shutting down collects again
