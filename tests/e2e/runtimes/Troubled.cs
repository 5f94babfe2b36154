// A program for each situation that the first argument names. Each waits for a line to begin.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

sealed class Brief
{
    ~Brief() => Troubled.Finalized++;
}

sealed class Stuck
{
    ~Stuck() => Thread.Sleep(Timeout.Infinite);
}

static class Troubled
{
    public static long Finalized;
    static object sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Drop<T>(int count) where T : new()
    {
        for (int i = 0; i < count; i++)
            sink = new T();
        sink = null;
        GC.Collect(0);
    }

    // Small and large objects, some of which survive, and a few with finalizers.
    static void Churn(long count)
    {
        var kept = new object[10_000];

        for (long i = 0; i < count; i++) {
            sink = i % 4096 == 0 ? new byte[100_000] : i % 512 == 1 ? new Brief() : new long[6];
            if (i % 256 == 2)
                kept[i / 256 % kept.Length] = sink;
        }
    }

    static void Main(string[] args)
    {
        Console.WriteLine("ready");
        Console.ReadLine();
        switch (args[0]) {
        case "stuck":
            Drop<Stuck>(500);
            GC.Collect(0);
            break;
        case "finalize":
            Drop<Brief>(int.Parse(args[1]));
            GC.WaitForPendingFinalizers();
            break;
        case "churn":
            Churn(long.Parse(args[1]));
            break;
        case "collect":
            for (int i = int.Parse(args[1]); i > 0; i--)
                Drop<object>(10);
            break;
        case "spawn":
            Process.Start(args[1], args[2..]).WaitForExit();
            break;
        }
        Console.WriteLine($"done collections={GC.CollectionCount(0)}");
        Console.ReadLine();
    }
}
