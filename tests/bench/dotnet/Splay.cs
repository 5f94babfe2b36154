// The twin of ../workloads/splay.c; see the comments there.
using static Workload;

static class Splay {
    const int Sessions = 30000, Operations = 300000, DocumentDepth = 3;

    sealed class Document { public Document First, Second; public byte[] Text; }
    sealed class Session {
        public Session Left, Right;
        public Document Document;
        public ulong Key;
        public ref Session Child(bool right) => ref right ? ref Right : ref Left;
    }

    static Document NewDocument(int depth, ulong r) {
        var document = new Document();
        if (depth == 0) {
            document.Text = NewText(16 + (int)(r % 64), r);
        } else {
            document.First = NewDocument(depth - 1, r >> 1);
            document.Second = NewDocument(depth - 1, r >> 7);
        }
        return document;
    }
    static ulong DocumentDigest(Document document) {
        while (document.Text == null) document = document.Second;
        return Digest(document.Text);
    }
    static Session BringUp(Session root, Session spare, ulong key) {
        Session leftEdge = spare, rightEdge = spare;
        spare.Left = spare.Right = null;
        while (key != root.Key) {
            bool side = key > root.Key;
            Session child = root.Child(side);
            if (child != null && key != child.Key && key > child.Key == side) {
                root.Child(side) = child.Child(!side);
                child.Child(!side) = root;
                root = child;
                child = root.Child(side);
            }
            if (child == null) break;
            if (side) rightEdge = rightEdge.Right = root;
            else leftEdge = leftEdge.Left = root;
            root = child;
        }
        leftEdge.Left = root.Right;
        root.Right = spare.Left;
        rightEdge.Right = root.Left;
        root.Left = spare.Right;
        return root;
    }
    static Session Add(Session root, Session spare, ulong key) {
        var fresh = new Session { Key = key, Document = NewDocument(DocumentDepth, key) };
        if (root != null) {
            root = BringUp(root, spare, key);
            bool side = key > root.Key;
            fresh.Child(side) = root.Child(side);
            fresh.Child(!side) = root;
            root.Child(side) = null;
        }
        return fresh;
    }
    static Session DropRoot(Session root, Session spare) {
        if (root.Left == null) return root.Right;
        Session left = BringUp(root.Left, spare, root.Key);
        left.Right = root.Right;
        return left;
    }
    public static ulong Run(StallClock c) {
        Session root = null, spare = new Session();
        ulong state = Seed, sum = 0;
        for (int i = 0; i < Sessions + Operations; i++) {
            if (i % 16 == 0) c.Tick();
            root = Add(root, spare, Next(ref state));
            if (i < Sessions) continue;
            root = BringUp(root, spare, Next(ref state));
            sum = sum * 31 + DocumentDigest(root.Document);
            root = DropRoot(root, spare);
        }
        return sum;
    }
}
