// The twin of ../workloads/cache.c; see the comments there.
using static Workload;

static class Cache {
    const int CacheEntries = 1000000, CacheBucketBits = 20, CacheOps = 15000000;

    sealed class Entry { public Entry Next; public byte[] Key, Value; public ulong Id; }

    static ulong CachePut(Entry[] table, ulong id, ulong r) {
        int bucket = (int)(id * 0x9E3779B97F4A7C15 >> (64 - CacheBucketBits));
        var key = new byte[16];
        key[0] = (byte)id;
        var value = new byte[32 + Below(r >> 32, 161)];
        value[0] = (byte)r;
        var fresh = new Entry { Id = id, Key = key, Value = value, Next = table[bucket] };
        table[bucket] = fresh;
        for (Entry before = fresh, e; (e = before.Next) != null; before = e) {
            if (e.Id != id) continue;
            before.Next = e.Next;
            return (ulong)(e.Key[0] + e.Value.Length + e.Value[0]);
        }
        return 0;
    }
    public static ulong Run(StallClock c) {
        ulong state = Seed, sum = 0;
        var table = new Entry[1 << CacheBucketBits];
        for (int i = 0; i < CacheEntries + CacheOps; i++) {
            if (i % 256 == 0) c.Tick();
            ulong r = Next(ref state);
            sum = sum * 31 + CachePut(table, (ulong)(i < CacheEntries ? i : Below(r, CacheEntries)), r);
        }
        return sum;
    }
}
