// The twin of ../workloads/churn.c; see the comments there.
using System.Runtime.CompilerServices;
using static Workload;

static class Churn {
    const int ChurnPairs = 100000000, ChurnSlots = 1024;

    sealed class Box { public ulong Value; }

    public static ulong Run(StallClock c) {
        ulong state = Seed, sum = 0;
        var ring = new object[ChurnSlots];
        Root = ring;
        for (int i = 0; i < ChurnPairs; i++) {
            if (i % 1024 == 0) c.Tick();
            ulong r = Next(ref state);
            int slot = 2 * i & (ChurnSlots - 1);
            var b = Unsafe.As<Box>(ring[slot]); // unchecked casts, as in C
            var a = Unsafe.As<byte[]>(ring[slot + 1]);
            if (b != null) sum += b.Value + (ulong)(a.Length + a[0] + a[a.Length - 1]);
            ring[slot] = new Box { Value = r };
            a = new byte[8 + 8 * Below(r, 30)];
            a[0] = (byte)(r >> 40);
            ring[slot + 1] = a;
        }
        return sum;
    }
}
