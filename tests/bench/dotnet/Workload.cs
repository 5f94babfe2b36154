// The twin of ../workloads/main.c and workload.h.
// Output: name checksum seconds peak_rss_mb longest_stall_ms
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

sealed class StallClock {
    public long Last = Stopwatch.GetTimestamp(), Longest;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Tick() {
        long t = Stopwatch.GetTimestamp();
        if (t - Last > Longest) Longest = t - Last;
        Last = t;
    }
}

static class Workload {
    public const ulong Seed = 88172645463325252;

    public static object Root; // makes a ring escape, and keeps it alive

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Next(ref ulong state) {
        ulong x = state;
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
        return state = x;
    }
    public static int Below(ulong r, int n) => (int)((r & 0xffffffff) * (ulong)n >> 32);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static byte[] NewText(int length, ulong tag) {
        var text = new byte[length];
        text[0] = (byte)tag;
        return text;
    }
    public static ulong Digest(byte[] text) => (ulong)(text.Length + text[0]);

    public static ulong OnThreads(int count, Func<StallClock, ulong> run, StallClock c) {
        var workers = new Thread[count];
        var sums = new ulong[count];
        var stalls = new long[count];
        for (int i = 0; i < count; i++) {
            int me = i;
            workers[i] = new Thread(() => {
                var clock = new StallClock();
                sums[me] = run(clock);
                stalls[me] = clock.Longest;
            });
            workers[i].Start();
        }
        ulong sum = 0;
        for (int i = 0; i < count; i++) {
            workers[i].Join();
            sum += sums[i];
            c.Longest = Math.Max(c.Longest, stalls[i]);
        }
        c.Last = Stopwatch.GetTimestamp();
        return sum;
    }

    static long PeakRssMb() {
        foreach (string line in File.ReadLines("/proc/self/status"))
            if (line.StartsWith("VmHWM:")) return long.Parse(line[6..^2]) / 1024;
        return 0;
    }

    static int Main(string[] args) {
        Func<StallClock, ulong> run = (args.Length == 1 ? args[0] : "") switch {
            "trees" => Trees.Run, "churn" => Churn.Run, "cache" => Cache.Run,
            "large" => Large.Run, "finalize" => Finalizers.Run, "threads" => Trees.Threads,
            "splay" => Splay.Run, "graph" => Graph.Run, "compiler" => Compiler.Run,
            "database" => Database.Run, "orders" => Orders.Run,
            "search" => Search.Run, "network" => Network.Run,
            "crowd" => Trees.Crowd, "deep" => Trees.Deep, _ => null,
        };
        if (run == null) {
            Console.Error.WriteLine("usage: Workloads WORKLOAD");
            return 2;
        }
        // Compile the workload before the clock starts; tiered compilation is off.
        foreach (var m in run.Method.DeclaringType.GetMethods(
                     BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic))
            RuntimeHelpers.PrepareMethod(m.MethodHandle);
        new StallClock().Tick();

        var c = new StallClock();
        long start = c.Last;
        ulong sum = run(c);
        c.Tick();
        double hz = Stopwatch.Frequency;
        Console.WriteLine($"{args[0]} {sum:x16} {(c.Last - start) / hz:F3} {PeakRssMb()} {c.Longest * 1e3 / hz:F2}");
        return 0;
    }
}
