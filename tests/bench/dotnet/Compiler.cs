// The twin of ../workloads/compiler.c; see the comments there.
using static Workload;

static class Compiler {
    const int Files = 400, Functions = 48, TreeDepth = 7, Edits = 1600;
    enum Kind { Number, Name, Add, Multiply, Subtract, Negate }

    sealed class Node { public Node Left, Right; public byte[] Name; public Kind Kind; public uint Value; }
    sealed class Function { public Node Body; public byte[] Code; }

    static Node Number(uint value) => new Node { Kind = Kind.Number, Value = value };
    static Node Parse(int depth, ref ulong state) {
        ulong r = Next(ref state);
        if (depth > 0 && r >> 61 != 0) {
            Node left = Parse(depth - 1, ref state), right = Parse(depth - 1, ref state);
            return new Node { Kind = Kind.Add + Below(r, 3), Left = left, Right = right };
        }
        var leaf = new Node { Kind = (r & 1) != 0 ? Kind.Name : Kind.Number, Value = (byte)(r >> 8) };
        if (leaf.Kind == Kind.Name) leaf.Name = NewText(4 + Below(r, 12), r >> 16);
        return leaf;
    }
    static Node Rewrite(Node node, uint value) {
        if (node.Kind == Kind.Number) return node;
        if (node.Kind == Kind.Name) return node.Value % 8 == value % 8 ? Number(value) : node;
        Node left = Rewrite(node.Left, value);
        if (left != node.Left) node.Left = left;
        if (node.Kind == Kind.Negate) return left.Kind == Kind.Number ? Number(0 - left.Value) : node;
        Node right = Rewrite(node.Right, value);
        if (node.Kind == Kind.Subtract)
            return new Node { Kind = Kind.Add, Left = left, Right = new Node { Kind = Kind.Negate, Left = right } };
        if (left.Kind == Kind.Number && right.Kind == Kind.Number)
            return Number(node.Kind == Kind.Add ? left.Value + right.Value : left.Value * right.Value);
        if (right != node.Right) node.Right = right;
        return node;
    }
    static uint Evaluate(Node node) => node.Kind switch {
        Kind.Number => node.Value,
        Kind.Name => (uint)Digest(node.Name),
        Kind.Negate => 0 - Evaluate(node.Left),
        Kind.Multiply => Evaluate(node.Left) * Evaluate(node.Right),
        Kind.Subtract => Evaluate(node.Left) - Evaluate(node.Right),
        _ => Evaluate(node.Left) + Evaluate(node.Right),
    };
    static Function[] ParseFile(ref ulong state, StallClock c) {
        var file = new Function[Functions];
        for (int i = 0; i < Functions; i++) {
            if (i % 8 == 0) c.Tick();
            file[i] = new Function { Body = Parse(TreeDepth, ref state) };
        }
        return file;
    }
    static ulong CompileFile(Function[] file, uint value, StallClock c) {
        ulong sum = 0;
        for (int i = 0; i < Functions; i++) {
            Function function = file[i];
            if (i % 8 == 0) c.Tick();
            if (function.Code != null) sum += Digest(function.Code);
            function.Body = Rewrite(function.Body, value);
            uint result = Evaluate(function.Body);
            function.Code = NewText(64 + (int)(result % 512), result);
            sum = sum * 31 + result;
        }
        return sum;
    }
    public static ulong Run(StallClock c) {
        var files = new Function[Files][];
        ulong state = Seed, sum = 0;
        for (int i = 0; i < Files + Edits; i++) {
            ulong r = Next(ref state);
            files[i < Files ? i : Below(r, Files)] = ParseFile(ref state, c);
            if (i >= Files) sum = sum * 31 + CompileFile(files[Below(r >> 32, Files)], (byte)r, c);
        }
        return sum;
    }
}
