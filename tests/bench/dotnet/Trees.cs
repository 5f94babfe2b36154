// The twin of ../workloads/trees.c; see the comments there.
using System.Runtime.CompilerServices;
using static Workload;

static class Trees {
    const int TreeDepth = 19, ThreadTreeDepth = 18, TreeTickDepth = 10;
    const int CrowdThreads = 64, CrowdDepth = 14, DeepFrames = 50000, DeepDepth = 18;

    sealed class Tree { public Tree Left, Right; }

    static Tree TreeMake(int depth, StallClock c) {
        if (depth == 0) return new Tree();
        if (depth == TreeTickDepth) c.Tick();
        Tree left = TreeMake(depth - 1, c), right = TreeMake(depth - 1, c);
        return new Tree { Left = left, Right = right };
    }
    static ulong TreeCount(Tree t, int depth, StallClock c) {
        if (t.Left == null) return 1;
        if (depth == TreeTickDepth) c.Tick();
        return 1 + TreeCount(t.Left, depth - 1, c) + TreeCount(t.Right, depth - 1, c);
    }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong TreeOnce(int depth, StallClock c) => TreeCount(TreeMake(depth, c), depth, c);
    static ulong TreesTo(int max, StallClock c) {
        ulong sum = TreeOnce(max + 1, c);
        Tree longLived = TreeMake(max, c);
        for (int depth = 4; depth <= max; depth += 2) {
            ulong nodes = 0;
            for (int i = 0; i < 1 << (max - depth + 4); i++) {
                if (i % 32 == 0) c.Tick();
                nodes += TreeOnce(depth, c);
            }
            sum = sum * 31 + nodes;
        }
        return sum * 31 + TreeCount(longLived, max, c);
    }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Descend(int frames, StallClock c) {
        if (frames == 0) return TreesTo(DeepDepth, c);
        Tree held = TreeMake(1, c);
        ulong sum = Descend(frames - 1, c);
        return sum * 31 + TreeCount(held, 1, c);
    }

    public static ulong Run(StallClock c) => TreesTo(TreeDepth, c);
    public static ulong Threads(StallClock c) => OnThreads(2, mine => TreesTo(ThreadTreeDepth, mine), c);
    public static ulong Crowd(StallClock c) => OnThreads(CrowdThreads, mine => TreesTo(CrowdDepth, mine), c);
    public static ulong Deep(StallClock c) => Descend(DeepFrames, c);
}
