// The twin of ../workloads/finalize.c; see the comments there.
using System;
using System.Diagnostics;
using System.Threading;
using static Workload;

static class Finalizers {
    const int FinalizeObjects = 6000000, Slots = 1024;

    sealed class Resource {
        public static long Finalized;
        public ulong Value, Disposed;
        ~Resource() { if (Disposed == 0) Interlocked.Increment(ref Finalized); }
    }

    public static ulong Run(StallClock c) {
        ulong state = Seed, sum = 0;
        var ring = new Resource[Slots];
        Root = ring;
        for (int i = 0; i < FinalizeObjects; i++) {
            if (i % 256 == 0) c.Tick();
            Resource old = ring[i % Slots];
            if (old != null) sum += old.Value;
            var fresh = new Resource { Value = Next(ref state) };
            if ((i & 1) != 0) {
                fresh.Disposed = 1;
                GC.SuppressFinalize(fresh);
            }
            ring[i % Slots] = fresh;
        }
        c.Tick();
        const long expected = (FinalizeObjects - Slots) / 2;
        for (int round = 0; round < 3 && Volatile.Read(ref Resource.Finalized) < expected - 100; round++) {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        c.Last = Stopwatch.GetTimestamp();
        long finalized = Volatile.Read(ref Resource.Finalized);
        return finalized >= expected - 100 && finalized <= expected ? sum : 0;
    }
}
