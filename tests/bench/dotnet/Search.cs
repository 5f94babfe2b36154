// The twin of ../workloads/search.c; see the comments there.
using System;
using System.Runtime.CompilerServices;
using static Workload;

static class Search {
    const int Documents = 400000, KeptDocuments = 100000, MaxWords = 48, TermBits = 19, Radix = 8;

    [InlineArray(Radix)] struct Children { Term first; }
    sealed class Term { public Children Child; public byte[] Postings; public int Count, LastDocument; }
    sealed class Document { public byte[] Title; public Term[] Terms; }

    static Term TermFor(Term term, uint word) {
        for (; word != 0; word /= Radix) term = term.Child[(int)(word % Radix)] ??= new Term();
        return term;
    }
    static void AddPosting(Term term, int document) {
        int distance = document - term.LastDocument;
        do {
            if (term.Postings == null || term.Count == term.Postings.Length)
                Array.Resize(ref term.Postings, term.Count + term.Count / 2 + 4);
            term.Postings[term.Count++] = (byte)(distance & 127 | (distance > 127 ? 128 : 0));
            distance >>= 7;
        } while (distance != 0);
        term.LastDocument = document;
    }
    static Document IndexDocument(Term root, int id, ref ulong state) {
        ulong r = Next(ref state);
        var document = new Document {
            Title = NewText(20 + Below(r >> 32, 100), r), Terms = new Term[1 + Below(r, MaxWords)],
        };
        for (int i = 0; i < document.Terms.Length; i++) {
            ulong s = Next(ref state);
            Term term = TermFor(root, (uint)Below(s, 2 << Below(s >> 32, TermBits)));
            AddPosting(term, id);
            document.Terms[i] = term;
        }
        return document;
    }
    public static ulong Run(StallClock c) {
        var documents = new Document[KeptDocuments];
        var root = new Term();
        ulong state = Seed, sum = 0;
        for (int id = 0; id < Documents; id++) {
            Document old = documents[id % KeptDocuments];
            if (id % 16 == 0) c.Tick();
            if (old != null) {
                Term term = old.Terms[0];
                sum = sum * 31 + Digest(old.Title) + term.Postings[term.Count / 2];
            }
            documents[id % KeptDocuments] = IndexDocument(root, id, ref state);
        }
        return sum;
    }
}
