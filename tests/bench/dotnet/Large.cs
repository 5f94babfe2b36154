// The twin of ../workloads/large.c; see the comments there.
using static Workload;

static class Large {
    const int LargeOps = 20000, LargeSlots = 256, LargeHotSlots = 16;
    const int LargeMin = 85000, LargeMax = 4 << 20, Page = 4096;

    public static ulong Run(StallClock c) {
        ulong state = Seed, sum = 0;
        var slots = new byte[LargeSlots][];
        Root = slots;
        for (int i = 0; i < LargeOps; i++) {
            c.Tick();
            ulong r = Next(ref state), s = Next(ref state);
            int length = LargeMin + (Below(r, LargeMax - LargeMin) >> Below(r >> 32, 5));
            int slot = Below(s, s >> 61 != 0 ? LargeHotSlots : LargeSlots);
            byte[] old = slots[slot];
            if (old != null) sum = sum * 31 + (ulong)(old.Length + old[Page]);
            var a = new byte[length];
            for (int at = 0; at < length; at += Page) a[at] = (byte)r;
            sum += a[Page + 1];
            slots[slot] = a;
        }
        return sum;
    }
}
