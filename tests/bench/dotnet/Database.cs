// The twin of ../workloads/database.c; see the comments there.
using System.Runtime.CompilerServices;
using static Workload;

static class Database {
    const int Transactions = 700000, Updates = 3, Fanout = 32, Branches = 64, RecentRows = 50000;

    sealed class Version { public Version Older; public byte[] Note; public ulong Balance; }
    sealed class Row { public byte[] Name; public Version Latest; }
    [InlineArray(Fanout)] struct Inline<T> { T first; }
    sealed class Page { public Inline<object> Entry; public Inline<ulong> Key; public int Count, Height; }

    static ulong KeyOf(ulong id) => id % Branches << 32 | id;
    static int EntryFor(Page page, ulong key) {
        int at = 0;
        for (int i = 1; i < page.Count; i++) at += page.Key[i] <= key ? 1 : 0;
        return at;
    }
    static void PageInsert(Page page, int at, ulong key, object entry) {
        for (int i = page.Count++; i > at; i--) {
            page.Key[i] = page.Key[i - 1];
            page.Entry[i] = page.Entry[i - 1];
        }
        page.Key[at] = key;
        page.Entry[at] = entry;
    }
    static Page Insert(Page page, ulong key, Row row) {
        int at = EntryFor(page, key);
        Page half;
        if (page.Height == 0) {
            PageInsert(page, page.Count != 0 ? at + 1 : 0, key, row);
        } else {
            half = Insert(Unsafe.As<Page>(page.Entry[at]), key, row); // unchecked casts, as in C
            if (half != null) PageInsert(page, at + 1, half.Key[0], half);
        }
        if (page.Count < Fanout) return null;
        half = new Page { Height = page.Height };
        page.Count = Fanout / 2;
        for (int i = Fanout / 2; i < Fanout; i++) {
            PageInsert(half, half.Count, page.Key[i], page.Entry[i]);
            page.Entry[i] = null;
        }
        return half;
    }
    static Page AddRow(Page root, ulong id, ulong r) {
        Page half = Insert(root, KeyOf(id), new Row { Name = NewText(8 + Below(r, 24), id) });
        if (half == null) return root;
        var above = new Page { Height = root.Height + 1 };
        PageInsert(above, 0, root.Key[0], root);
        PageInsert(above, 1, half.Key[0], half);
        return above;
    }
    static Row Find(Page page, ulong key) {
        while (page.Height != 0) page = Unsafe.As<Page>(page.Entry[EntryFor(page, key)]);
        return Unsafe.As<Row>(page.Entry[EntryFor(page, key)]);
    }
    static ulong Update(Row row, ulong r) {
        Version fresh = new Version { Note = NewText(16 + Below(r >> 16, 80), r) }, latest = row.Latest;
        if (latest != null) {
            fresh.Balance = latest.Balance + Digest(latest.Note);
            latest.Older = null;
            fresh.Older = latest;
        }
        row.Latest = fresh;
        return fresh.Balance + Digest(row.Name);
    }
    public static ulong Run(StallClock c) {
        var root = new Page();
        ulong state = Seed, sum = 0;
        for (int id = 0; id < Transactions; id++) {
            if (id % 32 == 0) c.Tick();
            root = AddRow(root, (ulong)id, Next(ref state));
            for (int i = 0; i < Updates; i++) {
                ulong r = Next(ref state);
                int reach = r >> 61 != 0 && id > RecentRows ? RecentRows : id + 1;
                sum = sum * 31 + Update(Find(root, KeyOf((ulong)(id - Below(r, reach)))), r);
            }
        }
        return sum;
    }
}
